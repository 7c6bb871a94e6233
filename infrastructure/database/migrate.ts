import { join, sep } from 'node:path';
import Postgrator from 'postgrator';
import postgres from 'postgres';
import { StartupError } from '../startup-error.js';

/** Any number will do, as long as every release uses the same. */
const MIGRATION_LOCK = 7_305_804_385_234_280;
export const NOT_PERMITTED = '42501';

const globOf = (folder: string) =>
  `${folder.replaceAll(sep, '/').replaceAll(/[*?()[\]{}!+@\\]/g, '\\$&')}/*.do.*.sql`;

const MIGRATIONS = join(import.meta.dirname, 'migrations');

const postgratorOf = (folder: string, sql?: postgres.ISql) =>
  new Postgrator({
    driver: 'pg',
    migrationPattern: globOf(folder),
    schemaTable: 'schema_migrations',
    newline: 'LF',
    ...(sql && {
      execQuery: async (query) => ({ rows: await sql.unsafe(query) }),
      execSqlScript: (script) => sql.unsafe(script).then(() => {}),
    }),
  });

export const knownMigrations = async () =>
  (await postgratorOf(MIGRATIONS).getMigrations()).map(({ version }) => version);

async function appliedTo(sql: postgres.ISql) {
  const setUp = await sql`select where to_regclass('schema_migrations') is not null`;
  if (setUp.length === 0) return [];
  return sql<{ version: number; md5: string }[]>`
    select version, md5 from schema_migrations order by version`;
}

/** The migrations that the database lacks. Refuses one that another release has set up. */
async function plan(sql: postgres.ISql, folder: string) {
  const postgrator = postgratorOf(folder, sql);
  const known = await postgrator.getMigrations();
  if (known.length === 0) throw new Error(`No migrations in ${folder}`);

  const applied = await appliedTo(sql);
  for (const { version, md5 } of applied) {
    const migration = known.find((candidate) => candidate.version === version);
    if (migration?.md5 === md5) continue;
    throw new StartupError(
      `The database (DATABASE_URL or DATA_DIR) was set up by a ${migration ? 'different' : 'newer'} ` +
        `release of mcp-ledger (migration ${version}). Run that release, or restore a backup.`,
    );
  }
  const missing = known.filter(({ version }) => !applied.some((row) => row.version === version));
  return { postgrator, applied, missing: missing.toSorted((a, b) => a.version - b.version) };
}

/** The numbers of the migrations that the database has and lacks. It only reads. */
export async function migrationState(sql: postgres.ISql) {
  const { applied, missing } = await plan(sql, MIGRATIONS);
  const numbers = (some: readonly { version: number }[]) => Array.from(some, (m) => m.version);
  return { applied: numbers(applied), missing: numbers(missing) };
}

const tablesIn = (sql: postgres.ISql) => sql`
  select oid::text, relname::text as name from pg_class
  where relnamespace = current_schema()::regnamespace and relkind in ('r', 'p')`;

/** Keeps `migrated_tables`, by which backups know their tables, true of what `change` leaves. */
async function listingTables(tx: postgres.ISql, change: () => Promise<unknown>) {
  await tx`create table if not exists migrated_tables (name text primary key)`;
  const others = await tx<{ oid: string }[]>`
    select oid from (${tablesIn(tx)}) t where name not in (select name from migrated_tables)`;
  await change();
  await tx`delete from migrated_tables`;
  await tx`
    insert into migrated_tables select name from (${tablesIn(tx)}) t
    where oid <> all(${others.map(({ oid }) => oid)}::text[])`;
}

/** Applies the missing migrations, or those of them in `only`, in the caller's transaction. */
export async function applyMigrations(tx: postgres.ISql, folder = MIGRATIONS, only?: number[]) {
  await tx`select pg_advisory_xact_lock(${MIGRATION_LOCK}::bigint)`;
  // During an upgrade, new tables would otherwise land among the staged read models.
  await tx`
    select set_config('search_path', relnamespace::regnamespace::text, true)
    from pg_class where oid = to_regclass('schema_migrations')`;
  await tx`
    create table if not exists schema_migrations (
      version bigint primary key, name text, md5 text, run_at timestamptz
    )`;
  const { postgrator, missing } = await plan(tx, folder);
  // Postgrator's own `migrate` would skip a migration numbered below one already applied.
  const due = missing.filter(({ version }) => only?.includes(version) ?? true);
  if (due.length > 0) await listingTables(tx, () => postgrator.runMigrations(due));
}

/** Refuses a database that lacks a migration, for a process that may not migrate. */
export async function requireMigrated(sql: postgres.Sql) {
  if ((await plan(sql, MIGRATIONS)).missing.length === 0) return;
  throw new StartupError('The database is that of an older release. Upgrade a full replica first.');
}

/** Applies every missing migration, or none. Replicas that start together take turns. */
export async function migrate(sql: postgres.Sql, folder = MIGRATIONS): Promise<void> {
  try {
    await sql.begin('isolation level read committed', (inside) => applyMigrations(inside, folder));
  } catch (error) {
    if (!(error instanceof postgres.PostgresError) || error.code !== NOT_PERMITTED) throw error;
    throw new StartupError(`The user in DATABASE_URL may not set up tables: ${error.message}`);
  }
}
