import postgres, { type ISql, type Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Position, Recorded } from '../../domain/events.js';
import { applyBatch, reasonOf, type Projection } from '../projection.js';
import { isBuiltBy, readCheckpoints } from '../runner/queries.js';
import { createTables, replaceTables, schemas } from '../runner/tables.js';
import { readRebuilds } from './queries.js';

const BATCH_EVENTS = 20_000;
/** Each takes a connection, and the rest of the pool is left to withdrawals and requests. */
const AT_ONCE = 4;
/** Under PostgreSQL's deadlock timeout, so the swap gives way and never a reader. */
const SWAP_WAIT = '200ms';
const LOCK_NOT_AVAILABLE = '55P03';

export interface RebuildOptions {
  readonly sql: Sql;
  readonly store: EventStore;
  readonly projections: readonly Projection[];
  /** Tells a database that could not answer from a handler that failed. */
  readonly isOutage: (error: unknown) => boolean;
}

/** Asks for read models to be rebuilt. One that is under way goes on; one that failed resumes. */
export async function requestRebuild(sql: ISql, names: readonly string[]) {
  await sql`
    insert into projection_rebuilds (name) select unnest(${names}::text[])
    on conflict (name) do update set error = null`;
}

const useSchema = (tx: ISql, schema: string) =>
  tx`select set_config('search_path', quote_ident(${schema}), true)`;

async function begin(sql: Sql, projection: Projection) {
  const { name, version, tables } = projection;
  const { shadow } = await schemas(sql);
  await sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set version = ${version}, position = '', events = 0
      where name = ${name} and version is distinct from ${version}`;
    if (claimed.count === 0) return;
    await tx`create schema if not exists ${tx(shadow)}`;
    await useSchema(tx, shadow);
    for (const table of Object.keys(tables)) await tx`drop table if exists ${tx(table)}`;
    await createTables(tx, projection);
  });
}

/** As in the runner, rows and checkpoint commit together, so a rebuild resumes after a crash. */
async function advance(sql: Sql, projection: Projection, from: Position, batch: Recorded[]) {
  const last = batch.at(-1);
  if (last === undefined) return;
  const { shadow } = await schemas(sql);
  await sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set position = ${last.position},
        events = events + ${batch.length}, reached_at = ${last.metadata.at}
      where name = ${projection.name} and version = ${projection.version} and position = ${from}`;
    if (claimed.count === 0) return;
    await tx`set local synchronous_commit = off`;
    await useSchema(tx, shadow);
    await applyBatch(tx, projection, batch);
  });
}

/** Puts the new tables in place of the live ones, provided that they hold all that those do. */
async function swap(sql: Sql, projection: Projection) {
  const { name, version, tables } = projection;
  const { live, shadow } = await schemas(sql);
  const swapping = sql.begin(async (tx) => {
    await tx`select set_config('lock_timeout', ${SWAP_WAIT}, true)`;
    const [ready] = await tx<{ position: Position }[]>`
      select r.position from projection_checkpoints c join projection_rebuilds r using (name)
      where name = ${name} and c.version = ${version} and r.position >= c.position for update`;
    if (ready === undefined) return;
    await replaceTables(tx, [name], async () => {
      for (const table of Object.keys(tables)) {
        await tx`alter table ${tx(shadow)}.${tx(table)} set schema ${tx(live)}`;
      }
    });
    await tx`
      update projection_checkpoints
      set position = ${ready.position}, generation = generation + 1, halted = null
      where name = ${name}`;
    await tx`delete from projection_rebuilds where name = ${name}`;
  });
  await swapping.catch((error: unknown) => {
    const busy = error instanceof postgres.PostgresError && error.code === LOCK_NOT_AVAILABLE;
    if (!busy) throw error;
  });
}

/**
 * Builds what has been asked for beside the live tables, which go on being served and kept up, and
 * swaps each in when it has caught up. One whose handler fails stops and says why. An outage is
 * thrown, and the next run goes on from where this one was.
 */
export async function runRebuilds(
  { sql, store, projections, isOutage }: RebuildOptions,
  signal: AbortSignal,
) {
  let ahead: { from: Position; batch: Promise<Recorded[]> } | undefined;
  const read = (from: Position) => store.readAll(from || undefined, BATCH_EVENTS);
  const recordingFailure = ({ name }: Projection, step: () => Promise<void>) =>
    step().catch(async (error: unknown) => {
      if (isOutage(error)) throw error;
      await sql`update projection_rebuilds set error = ${reasonOf(error)} where name = ${name}`;
    });

  while (!signal.aborted) {
    const rebuilds = (await readRebuilds(sql)).filter(({ error }) => error === null);
    const checkpoints = rebuilds.length > 0 ? await readCheckpoints(sql) : [];
    const wanted = rebuilds.flatMap((rebuild) => {
      const projection = projections.find(({ name }) => name === rebuild.name);
      return projection && isBuiltBy(projection, checkpoints) ? [{ ...rebuild, projection }] : [];
    });
    const fresh = wanted.find(({ version, projection }) => version !== projection.version);
    if (fresh) {
      await recordingFailure(fresh.projection, () => begin(sql, fresh.projection));
      continue;
    }
    const [from] = wanted.map(({ position }) => position).sort();
    if (from === undefined) return;
    const head = (await store.head()) ?? '';
    const batch = await (ahead?.from === from ? ahead.batch : read(from));
    const to = batch.at(-1)?.position ?? from;
    ahead = to < head && to !== from ? { from: to, batch: read(to) } : undefined;
    ahead?.batch.catch(() => undefined);
    const group = wanted.filter(({ position }) => position === from);
    const work = async () => {
      for (let next; (next = group.shift());) {
        const { projection } = next;
        await recordingFailure(projection, async () => {
          await advance(sql, projection, from, batch);
          if (to >= head) await swap(sql, projection);
        });
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }
}
