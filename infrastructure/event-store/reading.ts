import type { EventStore } from '../../application/ports/event-store.js';
import type { Position } from '../../domain/events.js';
import { BATCH_EVENTS } from './store-rules.js';

/** The events after `after` and up to `through`, in batches. Nothing without `through`. */
export async function* eventsBetween(
  store: EventStore,
  after: Position | undefined,
  through: Position = '',
) {
  for (let reached = after; (reached ?? '') < through;) {
    const events = await store.readAll(reached, BATCH_EVENTS);
    if (events.length === 0) return;
    reached = events.at(-1)?.position;
    yield events.filter(({ position }) => position <= through);
  }
}
