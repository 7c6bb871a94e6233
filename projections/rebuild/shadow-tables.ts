// The second copy of a read model's tables, which a rebuild fills in a schema of its own.
import postgres, { type ISql, type Sql } from 'postgres';
import type { Position, Recorded } from '../../domain/events.js';
import { applyBatch, type Projection } from '../projection.js';
import { createTables, replaceTables, schemas } from '../runner/tables.js';

/** Under PostgreSQL's deadlock timeout, so the swap gives way and never a reader. */
const SWAP_WAIT = '200ms';
/** Over that timeout, after which PostgreSQL cancels an autovacuum that is in the way. */
const VACUUM_WAIT = '2s';
const LOCK_NOT_AVAILABLE = '55P03';

const useSchema = (tx: ISql, schema: string) =>
  tx`set_config('search_path', quote_ident(${schema}), true)`;

/** Makes the empty tables, unless another replica has. */
export async function begin(sql: Sql, projection: Projection) {
  const { name, version, tables } = projection;
  const { shadow } = await schemas(sql);
  await sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set version = ${version}, position = '', events = 0
      where name = ${name} and version is distinct from ${version}`;
    if (claimed.count === 0) return;
    await tx`create schema if not exists ${tx(shadow)}`;
    await tx`select ${useSchema(tx, shadow)}`;
    for (const table of Object.keys(tables)) await tx`drop table if exists ${tx(table)}`;
    await createTables(tx, projection);
    // A vacuum would take its share of the machine, and then hold up the swap until it ends.
    for (const table of Object.keys(tables)) {
      await tx`alter table ${tx(table)} set (autovacuum_enabled = off)`;
    }
  });
}

/**
 * As in the runner, rows and checkpoint commit together, so a rebuild resumes after a crash. It
 * gives the position reached, or nothing if the tables were not at `from`.
 */
export async function advance(
  sql: Sql,
  shadow: string,
  projection: Projection,
  from: Position,
  batch: Recorded[],
) {
  const last = batch.at(-1);
  if (last === undefined) return from;
  return sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set position = ${last.position},
        events = events + ${batch.length}, reached_at = ${last.metadata.at}
      where name = ${projection.name} and version = ${projection.version} and position = ${from}
      returning ${useSchema(tx, shadow)}, set_config('synchronous_commit', 'off', true)`;
    if (claimed.count === 0) return undefined;
    await applyBatch(tx, projection, batch);
    return last.position;
  });
}

/** Puts the new tables in place of the live ones, provided that they hold all that those do. */
export async function swap(sql: Sql, projection: Projection) {
  const { name, version, tables } = projection;
  const { live, shadow } = await schemas(sql);
  const swapping = sql.begin(async (tx) => {
    // This lock keeps vacuums out, but neither readers nor writers.
    await tx`select set_config('lock_timeout', ${VACUUM_WAIT}, true)`;
    await tx`lock table ${tx(Object.keys(tables))} in share update exclusive mode`;
    await tx`select set_config('lock_timeout', ${SWAP_WAIT}, true)`;
    const [ready] = await tx<{ position: Position }[]>`
      select r.position from projection_checkpoints c join projection_rebuilds r using (name)
      where name = ${name} and c.version = ${version} and r.position >= c.position for update`;
    if (ready === undefined) return;
    await replaceTables(tx, [name], async () => {
      for (const table of Object.keys(tables)) {
        await tx`alter table ${tx(shadow)}.${tx(table)} reset (autovacuum_enabled)`;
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
