// The second copy of a read model's tables, which a rebuild fills in a schema of its own.
import type { Sql } from 'postgres';
import type { Position, Recorded } from '../../domain/events.js';
import { applyBatch, type Projection } from '../projection.js';
import { lastEvent } from '../runner/queries.js';
import { createBeside, inSchema, replaceTables, unlessInUse } from '../runner/tables.js';

/** A read model, with the key of its checkpoint and its schemas. */
export interface Target extends Projection {
  readonly key: string;
  readonly live: string;
  readonly shadow: string;
}

/** Makes the empty tables, unless another replica has. */
export async function begin(sql: Sql, target: Target) {
  const { key, version, shadow } = target;
  await sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set version = ${version}, position = '', events = 0
      where name = ${key} and version is distinct from ${version}`;
    if (claimed.count === 0) return;
    // A vacuum would take its share of the machine, and then hold up the swap until it ends.
    await createBeside(tx, shadow, target, false);
  });
}

/**
 * As in the runner, rows and checkpoint commit together, so a rebuild resumes after a crash. It
 * gives the position reached, or nothing if the tables were not at `from`.
 */
export async function advance(sql: Sql, target: Target, from: Position, batch: Recorded[]) {
  const last = batch.at(-1);
  if (last === undefined) return from;
  return sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set position = ${last.position},
        last_event = ${lastEvent(tx, last)}, events = events + ${batch.length},
        reached_at = ${last.metadata.at}
      where name = ${target.key} and version = ${target.version} and position = ${from}
      returning set_config('search_path', quote_ident(${target.shadow}), true),
        set_config('synchronous_commit', 'off', true)`;
    if (claimed.count === 0) return undefined;
    await applyBatch(tx, target, batch);
    return last.position;
  });
}

/** Puts the new tables in place of the live ones, provided that they hold all that those do. */
export async function swap(sql: Sql, { key, version, tables, live, shadow }: Target) {
  const old = inSchema(live, Object.keys(tables));
  await unlessInUse(sql, old, async (tx) => {
    const ready = await tx`
      select from projection_checkpoints c join projection_rebuilds r using (name)
      where name = ${key} and c.version = ${version} and r.position >= c.position for update`;
    if (ready.length === 0) return;
    await replaceTables(tx, old, inSchema(shadow, Object.keys(tables)), live);
    await tx`
      update projection_checkpoints c set position = r.position, last_event = r.last_event,
        generation = generation + 1, halted = null
      from projection_rebuilds r where c.name = ${key} and r.name = ${key}`;
    await tx`delete from projection_rebuilds where name = ${key}`;
  });
}
