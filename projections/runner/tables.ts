import type { ISql } from 'postgres';
import type { Projection } from '../projection.js';

export async function createTables(tx: ISql, { tables, indexes = [] }: Projection) {
  for (const [table, columns] of Object.entries(tables)) {
    await tx.unsafe(`create table ${table} (${columns})`);
  }
  for (const index of indexes) await tx.unsafe(`create index on ${index}`);
}

/**
 * Drops the tables that these read models have now, for `create` to provide those that they need.
 * Whoever could read a table still can, whichever of them it then belongs to.
 */
export async function replaceTables(tx: ISql, names: string[], create: () => Promise<void>) {
  const owners = await tx<{ tables: string[] }[]>`
    select tables from projection_checkpoints where name = any(${names}::text[])
    order by name for update`;
  const old = owners.flatMap(({ tables }) => tables);
  const readers = await tx<{ table: string; role: string }[]>`
    select relname as table, pg_get_userbyid(grantee) as role
    from unnest(${old}::text[]) name
      join pg_class on oid = to_regclass(name) cross join aclexplode(relacl)
    where privilege_type = 'SELECT' and grantee not in (0, relowner)`;
  for (const table of old) await tx`drop table if exists ${tx(table)}`;
  await create();
  for (const { table, role } of readers) {
    const found = await tx`select where to_regclass(${table}) is not null`;
    if (found.length > 0) await tx`grant select on ${tx(table)} to ${tx(role)}`;
  }
}

/** The schemas of the live tables and of those that are being rebuilt. */
export async function schemas(sql: ISql) {
  const [row] = await sql<{ live: string }[]>`select current_schema() as live`;
  const live = row?.live ?? 'public';
  return { live, shadow: `${live}_rebuild` };
}
