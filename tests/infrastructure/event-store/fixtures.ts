import { randomUUID } from 'node:crypto';
import { eventually } from '../../support/eventually.js';

const metadata = { version: 1, actor: 'system', at: '2026-01-01T00:00:00.000Z', requestId: 'r' };

export const event = (data = {}) => ({ id: randomUUID(), type: 'Tested', data, metadata });
export const events = (count) => Array.from({ length: count }, (_, n) => event({ n }));
export const newStream = (category = 'mcpledger_test') => `${category}-${randomUUID()}`;
export const ids = (list) => list.map(({ id }) => id);

export async function batchesOf(iterable) {
  const batches = [];
  for await (const batch of iterable) batches.push(batch);
  return batches;
}

export const readStream = async (store, stream, from?) =>
  (await batchesOf(store.readStream(stream, from))).flat();

/** Follows the log until `stop` or the end of `t`, keeping what it is given in `seen`. */
export function follower(t, store, after) {
  const abort = new AbortController();
  const seen = [];
  const ended = (async () => {
    for await (const batch of store.follow(after, abort.signal)) seen.push(...batch);
  })();
  const stop = () => (abort.abort(), ended);
  t.teardown(stop);
  const reaches = ({ id }) => eventually('the follower', () => seen.some((e) => e.id === id));
  return { seen, stop, ended, reaches };
}

/** Gives the error. tap's own `rejects` cannot tell classes of errors apart. */
export async function fails(t, work, kind) {
  const error = await work.then(
    () => undefined,
    (error) => error,
  );
  t.ok(error instanceof kind, `fails with ${kind.name}`, { found: String(error) });
  return error;
}
