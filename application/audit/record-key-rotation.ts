import {
  KEY_ROTATIONS_ID,
  keyRotations,
  rotated,
  type KeyRotation,
} from '../../domain/audit/key-rotation.js';
import { createCommands, systemCommand } from '../command.js';
import type { EventStore } from '../ports/event-store.js';
import type { ReadModels } from '../ports/read-models.js';

/** The replicas project the entry, now or when they next start. */
const done = async () => true;
const UNAWAITED: ReadModels = { catchUp: done, catchUpServing: done, keepPace: done };

export const recordKeyRotation = (store: EventStore, rotation: KeyRotation) =>
  createCommands(store, UNAWAITED).record(systemCommand(), keyRotations, KEY_ROTATIONS_ID, (last) =>
    rotated(last, rotation),
  );
