import type { ISql, Sql } from 'postgres';
import type { Projection } from '../projection.js';

export async function createTables(tx: ISql, { tables, indexes = [] }: Projection) {
  for (const [table, columns] of Object.entries(tables)) {
    await tx.unsafe(`create table ${table} (${columns})`);
  }
  for (const index of indexes) await tx.unsafe(`create index on ${index}`);
}

/** Drops a read model's tables for `create` to provide again. Whoever could read them still can. */
export async function replaceTables(tx: ISql, projection: Projection, create: () => Promise<void>) {
  const [old] = await tx<{ tables: string[] }[]>`
    select tables from projection_checkpoints where name = ${projection.name} for update`;
  const readers = await tx<{ table: string; role: string }[]>`
    select relname as table, pg_get_userbyid(grantee) as role
    from unnest(${old?.tables ?? []}::text[]) name
      join pg_class on oid = to_regclass(name) cross join aclexplode(relacl)
    where privilege_type = 'SELECT' and grantee not in (0, relowner)`;
  for (const table of old?.tables ?? []) await tx`drop table if exists ${tx(table)}`;
  await create();
  for (const { table, role } of readers.filter((each) => each.table in projection.tables)) {
    await tx`grant select on ${tx(table)} to ${tx(role)}`;
  }
}

/** Empties a read model and puts its checkpoint at the start, for the runner to fill it again. */
export async function resetProjection(tx: ISql, projection: Projection) {
  const { name, version, tables } = projection;
  await replaceTables(tx, projection, () => createTables(tx, projection));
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
