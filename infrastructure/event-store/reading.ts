import { StoreUnavailable, type EventStore } from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import type { Position, Recorded } from '../../domain/events.js';
import { backOff, BATCH_EVENTS } from './store-rules.js';

/** The events after `after` and up to `through`, in batches, or none without `through`. */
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

/** The next events, from a read or a wait for them. It may end at any time. */
type Source = (after: Position | undefined, stop: AbortSignal) => AsyncIterable<Recorded[]>;

/** An adapter's `follow`: opens `source` at the last event given, whenever it ends or drops. */
export const following = (source: Source, closed: AbortSignal, log: Log): EventStore['follow'] =>
  async function* (after, signal) {
    const stop = AbortSignal.any([signal, closed]);
    for (let [position, failures] = [after, 0]; !stop.aborted;) {
      try {
        for await (const events of source(position, stop)) {
          if (stop.aborted) return;
          [position, failures] = [events.at(-1)?.position, 0];
          yield events;
        }
        failures = 0;
      } catch (err) {
        if (stop.aborted) return;
        if (!(err instanceof StoreUnavailable)) throw err;
        if (failures++ === 0) log.warn({ err }, 'Cannot follow the event log; retrying');
        await backOff(failures, stop);
      }
    }
  };
