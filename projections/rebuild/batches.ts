import type { EventStore } from '../../application/ports/event-store.js';
import { streamCategory, type Position, type Recorded } from '../../domain/events.js';
import { health } from '../../domain/health/check.js';

/** Checks write one row a server however many there are, so they are cheapest in large batches. */
const READ_EVENTS = 20_000;
/** Any other event makes several rows, and those are what a rebuild holds in memory. */
const MAX_BUT_CHECKS = 4000;

function inBatches(events: readonly Recorded[]) {
  const batches = [];
  let [start, weight] = [0, 0];
  for (const [index, { stream }] of events.entries()) {
    if (streamCategory(stream) === health.category || ++weight <= MAX_BUT_CHECKS) continue;
    batches.push(events.slice(start, index));
    [start, weight] = [index, 1];
  }
  return [...batches, events.slice(start)];
}

/** The log from `from` to at least its present head, read while what came before is used. */
export async function* batchesAfter(store: EventStore, from: Position) {
  const head = (await store.head()) ?? '';
  let reading = store.readAll(from || undefined, READ_EVENTS);
  for (let atHead = false; !atHead;) {
    const events = await reading;
    const to = events.at(-1)?.position ?? head;
    atHead = to >= head;
    if (!atHead) {
      reading = store.readAll(to, READ_EVENTS);
      reading.catch(() => undefined);
    }
    const batches = inBatches(events);
    for (const batch of batches) yield { batch, isLast: atHead && batch === batches.at(-1) };
  }
}
