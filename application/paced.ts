import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 5;

/** Gives `items`, and lets other work run whenever they have held the thread for a moment. */
export async function* paced<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let turnEnds = performance.now() + TURN_MS;
  for (const item of items) {
    yield item;
    if (performance.now() < turnEnds) continue;
    await nextTurn();
    turnEnds = performance.now() + TURN_MS;
  }
}
