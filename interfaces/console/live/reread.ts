import type { Query } from '@tanstack/react-query';
import { outdates, type Update } from '../../../domain/live/updates.js';
import { queryClient } from '../api.js';

/** After a read a query rests: longer while updates keep coming, and for a few times its cost. */
const REST = { firstMs: 250, mostMs: 4000, timesCost: 3 };

const outdated = new WeakSet<Query>();
const reading = new WeakSet<Query>();

export const sleep = (ms: number) => new Promise((wake) => setTimeout(wake, ms));

function readAgain(query: Query) {
  const { error, status } = query.state;
  const only = { predicate: (each: Query) => each === query };
  const read = queryClient.invalidateQueries(only, { cancelRefetch: false });
  // A refusal stays on screen until there is another answer, as data does.
  if (error) query.setState({ error, status });
  return read;
}

async function keepUp(query: Query) {
  reading.add(query);
  for (let restMs = REST.firstMs; outdated.has(query); restMs = Math.min(2 * restMs, REST.mostMs)) {
    // A read that is under way may have begun before the change, and is left to finish.
    await query.promise?.catch(() => undefined);
    outdated.delete(query);
    const began = performance.now();
    await readAgain(query);
    await sleep(Math.max(restMs, REST.timesCost * (performance.now() - began)));
  }
  reading.delete(query);
}

/** Reads again each query that `updates` outdate. Its key begins with its route and its input. */
export function reread(updates: readonly Update[]) {
  for (const query of queryClient.getQueryCache().getAll()) {
    const [route, input] = query.queryKey as [string, { slug?: string }?];
    if (!route.startsWith('/')) continue;
    if (!updates.some((update) => outdates(update, route, input?.slug))) continue;
    outdated.add(query);
    if (!reading.has(query)) void keepUp(query);
  }
}
