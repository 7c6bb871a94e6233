import type { ISql, Sql } from 'postgres';
import { READ_MODELS_LOCK } from '../../application/ports/read-models.js';
import type { Projection } from '../projection.js';
import { createTables, replaceTables, schemas } from './tables.js';

interface Built {
  readonly name: string;
  readonly version: number;
  readonly tables: string[];
  readonly release: string;
}

const isNewer = (release: string, than: string) => {
  const [a = '', b = ''] = [release, than].map((version) => version.split(/[-+]/)[0]);
  return a.localeCompare(b, 'en', { numeric: true }) > 0;
};

const matches = (built: Built, { name, version, tables }: Projection) =>
  built.name === name &&
  built.version === version &&
  built.tables.toSorted().join() === Object.keys(tables).sort().join();

/** A rebuild of tables that are going has nothing left to replace. */
async function abandonRebuilds(tx: ISql, outdated: readonly Built[]) {
  const { shadow } = await schemas(tx);
  for (const { name, tables } of outdated) {
    const { count } = await tx`delete from projection_rebuilds where name = ${name}`;
    if (count === 0) continue;
    for (const table of tables) await tx`drop table if exists ${tx(shadow)}.${tx(table)}`;
  }
}

/**
 * Empties `wanted` and puts their checkpoints at the start, for the runner to fill them again, and
 * removes `retired`. Every old table goes before any is made, so one can pass between read models.
 */
export async function resetProjections(
  tx: ISql,
  wanted: readonly Projection[],
  retired: readonly string[] = [],
) {
  await replaceTables(tx, [...wanted.map(({ name }) => name), ...retired], async () => {
    for (const projection of wanted) await createTables(tx, projection);
  });
  await tx`delete from projection_checkpoints where name = any(${retired}::text[])`;
  for (const { name, version, tables } of wanted) {
    await tx`
      insert into projection_checkpoints as c (name, version, tables)
      values (${name}, ${version}, ${Object.keys(tables)})
      on conflict (name) do update set version = excluded.version, tables = excluded.tables,
        position = '', generation = c.generation + 1, halted = null, confirmed_at = null`;
  }
}

/**
 * Makes the read models those of this release. If a newer release has made them otherwise, it
 * changes nothing and names that release: an old replica that restarts must not undo an upgrade.
 */
export const prepareProjections = (sql: Sql, projections: readonly Projection[], release: string) =>
  sql.begin(async (tx): Promise<{ newerRelease?: string }> => {
    await tx`select pg_advisory_xact_lock(hashtext(${READ_MODELS_LOCK}))`;
    const built = await tx<Built[]>`
      select name, version, tables, release from projection_checkpoints`;
    const wanted = projections.filter((each) => !built.some((row) => matches(row, each)));
    const outdated = built.filter((row) => !projections.some((each) => matches(row, each)));
    if (wanted.length === 0 && outdated.length === 0) return {};
    const newer = built.find((row) => isNewer(row.release, release));
    if (newer) return { newerRelease: newer.release };

    // All at once and by name, as the runners of other replicas lock them.
    await tx`select from projection_checkpoints order by name for update`;
    await abandonRebuilds(tx, outdated);
    const retired = outdated.filter((row) => !projections.some(({ name }) => name === row.name));
    await resetProjections(
      tx,
      wanted,
      retired.map(({ name }) => name),
    );
    await tx`update projection_checkpoints set release = ${release}`;
    return {};
  });
