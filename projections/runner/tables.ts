import type { ISql, Sql } from 'postgres';
import type { Projection } from '../projection.js';

export async function createTables(tx: ISql, { tables, indexes = [] }: Projection) {
  for (const [table, columns] of Object.entries(tables)) {
    await tx.unsafe(`create table ${table} (${columns})`);
  }
  for (const index of indexes) await tx.unsafe(`create index on ${index}`);
}

/** Empties a read model and puts its checkpoint at the start, for the runner to fill it again. */
export async function resetProjection(tx: ISql, projection: Projection) {
  const { name, version, tables } = projection;
  const [old] = await tx<{ tables: string[] }[]>`
    select tables from projection_checkpoints where name = ${name} for update`;
  for (const table of old?.tables ?? []) await tx`drop table if exists ${tx(table)}`;
  await createTables(tx, projection);
  await tx`
    insert into projection_checkpoints as c (name, version, tables)
    values (${name}, ${version}, ${Object.keys(tables)})
    on conflict (name) do update set version = excluded.version, tables = excluded.tables,
      position = '', generation = c.generation + 1, halted = null, confirmed_at = null`;
}

/** Sets up each read model that is missing or was built by another version of its projection. */
export async function prepareProjections(sql: Sql, projections: readonly Projection[]) {
  await sql.begin(async (tx) => {
    await tx`select pg_advisory_xact_lock(hashtext('mcp-ledger projections'))`;
    const built = await tx<{ name: string; version: number }[]>`
      select name, version from projection_checkpoints`;
    for (const projection of projections) {
      const { version } = built.find(({ name }) => name === projection.name) ?? {};
      if (version !== projection.version) await resetProjection(tx, projection);
    }
  });
}
