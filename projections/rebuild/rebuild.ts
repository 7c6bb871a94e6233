import type { ISql } from 'postgres';
import type { Position, Recorded } from '../../domain/events.js';
import { reasonOf, type Projecting } from '../projection.js';
import { together } from '../rows.js';
import { checkpointOf, readCheckpoints, readRebuilds } from '../runner/queries.js';
import { homeSchema, schemasOf } from '../runner/tables.js';
import { batchesAfter } from './batches.js';
import { advance, begin, swap, type Target } from './shadow-tables.js';

/** Each worker takes a connection, and the rest of the pool is left to withdrawals and requests. */
const AT_ONCE = 4;

/** Asks for read models to be rebuilt. One that is under way goes on; one that failed resumes. */
export async function requestRebuild(sql: ISql, names: readonly string[]) {
  await sql`
    insert into projection_rebuilds (name)
    select key from (${readCheckpoints(sql)}) c where name = any(${names}::text[])
    on conflict (name) do update set error = null`;
}

async function fail({ sql, isOutage }: Projecting, { key }: Target, error: unknown) {
  if (isOutage(error)) throw error;
  await sql`update projection_rebuilds set error = ${reasonOf(error)} where name = ${key}`;
}

/** Gives `batch` itself if all of it is new, since projections share their work on one array. */
const after = (position: Position, batch: Recorded[]) =>
  batch[0] && batch[0].position > position
    ? batch
    : batch.filter((event) => event.position > position);

/**
 * Takes each of `wanted` to the head, on one reading of the log. None waits for the others to end a
 * batch, so this process works on the next while the database works on the last. One that fails, or
 * that another replica has moved on, drops out.
 */
async function catchUp(
  options: Projecting,
  wanted: readonly { projection: Target; position: Position }[],
  signal: AbortSignal,
) {
  const { sql, store } = options;
  const positions = new Map(wanted.map(({ projection, position }) => [projection, position]));
  const turns = new Map<Target, Promise<void>>();

  async function take(projection: Target, batch: Recorded[], isLast: boolean) {
    const from = positions.get(projection);
    if (from === undefined || signal.aborted) return;
    try {
      const to = await advance(sql, projection, from, after(from, batch));
      if (to === undefined) return void positions.delete(projection);
      positions.set(projection, to);
      if (isLast) await swap(sql, projection);
    } catch (error) {
      positions.delete(projection);
      await fail(options, projection, error);
    }
  }

  async function* steps() {
    const [from = ''] = [...positions.values()].sort();
    for await (const { batch, isLast } of batchesAfter(store, from)) {
      if (positions.size === 0 || signal.aborted) return;
      for (const projection of positions.keys()) yield { projection, batch, isLast };
    }
  }

  const waiting = steps();
  async function work() {
    for await (const { projection, batch, isLast } of waiting) {
      const earlier = turns.get(projection) ?? Promise.resolve();
      const turn = earlier.then(() => take(projection, batch, isLast));
      turns.set(projection, turn);
      await turn;
    }
  }
  await together(...Array.from({ length: AT_ONCE }, () => work));
}

/**
 * Builds what has been asked for beside the live tables, which go on being served and kept up, and
 * swaps each in when it has caught up. One whose handler fails stops and says why. An outage is
 * thrown, and the next run goes on from where this one was.
 */
export async function runRebuilds(options: Projecting, signal: AbortSignal) {
  const { sql, projections } = options;
  while (!signal.aborted) {
    const rebuilds = (await readRebuilds(sql)).filter(({ error }) => error === null);
    const checkpoints = await readCheckpoints(sql);
    const home = await homeSchema(sql);
    const wanted = projections.flatMap((each) => {
      const key = checkpointOf(each, checkpoints)?.key ?? '';
      const projection = { ...each, key, ...schemasOf(key, home) };
      return rebuilds.filter(({ name }) => name === key).map((row) => ({ ...row, projection }));
    });
    if (wanted.length === 0) return;
    const fresh = wanted.filter(({ version, projection }) => version !== projection.version);
    for (const { projection } of fresh) {
      await begin(sql, projection).catch((error: unknown) => fail(options, projection, error));
    }
    if (fresh.length === 0) await catchUp(options, wanted, signal);
  }
}
