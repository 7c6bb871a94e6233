import { z } from 'zod';
import { eventType, factLog } from '../events.js';

const EVENTS = { DefinitionStored: eventType(1, z.object({ text: z.string() })) };

/** `definition-<fingerprint>`: one event, written before any event that names the fingerprint. */
export const definitions = factLog('definition', EVENTS);
