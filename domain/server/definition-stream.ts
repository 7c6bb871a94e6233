import { z } from 'zod';
import { eventType, type Aggregate, type EventOf } from '../events.js';

const EVENTS = { DefinitionStored: eventType(1, z.object({ text: z.string() })) };
export type DefinitionStored = EventOf<typeof EVENTS>;

/** `definition-<fingerprint>`: one event, written before any event that names the fingerprint. */
export const definitions: Aggregate<undefined, DefinitionStored> = {
  category: 'definition',
  events: EVENTS,
  initial: undefined,
  fold: () => undefined,
  audit: () => undefined,
};
