import postgres, { type ISql, type Sql } from 'postgres';
import type { Projection } from '../projection.js';

/** A swap waits less than PostgreSQL's deadlock timeout, so it gives way and never a reader. */
const SWAP_WAIT = '200ms';
/** This wait exceeds that timeout, after which PostgreSQL cancels an autovacuum in the way. */
const VACUUM_WAIT = '2s';
const LOCK_NOT_AVAILABLE = '55P03';

export interface Table {
  readonly schema: string;
  readonly name: string;
}

/** The schema in which an upgrade stages a read model. It is also the key of its checkpoint. */
export const stageOf = ({ name, version }: Projection, home: string) =>
  `${name}@${version}:${home}`;

export const isStaged = (key: string) => key.includes('@');

/** The schema of the installation's own tables. */
export async function homeSchema(sql: ISql) {
  const [{ home }] = await sql<[{ home: string }]>`
    select nspname as home from pg_class c join pg_namespace n on n.oid = relnamespace
    where c.oid = 'projection_checkpoints'::regclass`;
  return home;
}

/** Where the read model with this key has its tables, and where a rebuild fills new ones. */
export function schemasOf(key: string, home: string) {
  const live = isStaged(key) ? key : home;
  return { live, shadow: `${live}_rebuild` };
}

export const inSchema = (schema: string, names: readonly string[]): Table[] =>
  names.map((name) => ({ schema, name }));

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
const nameOf = ({ schema, name }: Table) => `${quoted(schema)}.${quoted(name)}`;

export async function createTables(tx: ISql, { tables, indexes = [] }: Projection, vacuum = true) {
  const options = vacuum ? '' : 'with (autovacuum_enabled = off)';
  for (const [table, columns] of Object.entries(tables)) {
    await tx.unsafe(`create table ${table} (${columns}) ${options}`);
  }
  for (const index of indexes) await tx.unsafe(`create index on ${index}`);
}

export async function dropTables(tx: ISql, tables: readonly Table[]) {
  for (const table of tables) await tx.unsafe(`drop table if exists ${nameOf(table)}`);
}

/** Makes empty tables for a read model in `schema`, beside those that are in use. */
export async function createBeside(
  tx: ISql,
  schema: string,
  projection: Projection,
  vacuum = true,
) {
  const [{ path }] = await tx<[{ path: string }]>`select current_setting('search_path') as path`;
  await tx.unsafe(`create schema if not exists ${quoted(schema)}`);
  await dropTables(tx, inSchema(schema, Object.keys(projection.tables)));
  await tx`select set_config('search_path', ${quoted(schema)}, true)`;
  await createTables(tx, projection, vacuum);
  await tx`select set_config('search_path', ${path}, true)`;
}

/** Whoever may read one of `old` may also read the table that has its name after `change`. */
export async function keepingReaders(tx: ISql, old: readonly Table[], change: () => Promise<void>) {
  const readers = await tx<{ table: string; role: string }[]>`
    select relname as table, coalesce(nullif(grantee, 0)::regrole::text, 'public') as role
    from unnest(${old.map(nameOf)}::text[]) name
      join pg_class on oid = to_regclass(name) cross join aclexplode(relacl)
    where privilege_type = 'SELECT' and grantee <> relowner`;
  await change();
  for (const { table, role } of readers) {
    const found = await tx`select where to_regclass(${table}) is not null`;
    if (found.length > 0) await tx.unsafe(`grant select on ${quoted(table)} to ${role}`);
  }
}

/** Every old table goes before any is moved, so a table can pass between read models. */
export const replaceTables = (tx: ISql, old: Table[], filled: Table[], schema: string) =>
  keepingReaders(tx, old, async () => {
    await dropTables(tx, old);
    for (const table of filled) {
      await tx.unsafe(`alter table ${nameOf(table)} reset (autovacuum_enabled)`);
      await tx.unsafe(`alter table ${nameOf(table)} set schema ${quoted(schema)}`);
    }
  });

/** Runs `swap` in a transaction that changes nothing if it would have to wait for a reader. */
export async function unlessInUse(sql: Sql, tables: Table[], swap: (tx: ISql) => Promise<void>) {
  const swapping = sql.begin(async (tx) => {
    // This lock keeps vacuums out, but neither readers nor writers.
    await tx`select set_config('lock_timeout', ${VACUUM_WAIT}, true)`;
    for (const table of tables) {
      await tx.unsafe(`lock table ${nameOf(table)} in share update exclusive mode`);
    }
    await tx`select set_config('lock_timeout', ${SWAP_WAIT}, true)`;
    await swap(tx);
  });
  await swapping.catch((error: unknown) => {
    const busy = error instanceof postgres.PostgresError && error.code === LOCK_NOT_AVAILABLE;
    if (!busy) throw error;
  });
}
