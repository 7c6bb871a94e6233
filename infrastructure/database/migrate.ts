import { join, sep } from 'node:path';
import postgres from 'postgres';
import Postgrator from 'postgrator';
import { StartupError } from '../startup-error.js';

/** Any number will do, as long as every release uses the same. */
const MIGRATION_LOCK = 7_305_804_385_234_280;
const NOT_PERMITTED = '42501';

const globOf = (folder: string) =>
  `${folder.replaceAll(sep, '/').replaceAll(/[*?()[\]{}!+@\\]/g, '\\$&')}/*.do.*.sql`;

const MIGRATIONS = join(import.meta.dirname, 'migrations');

/** The migrations that the database lacks. Refuses one that another release has set up. */
async function plan(sql: postgres.ISql, folder: string) {
  const postgrator = new Postgrator({
    driver: 'pg',
    migrationPattern: globOf(folder),
    schemaTable: 'schema_migrations',
    newline: 'LF',
    execQuery: async (query) => ({ rows: await sql.unsafe(query) }),
    execSqlScript: async (script) => {
      await sql.unsafe(script);
    },
  });
  const known = await postgrator.getMigrations();
  if (known.length === 0) throw new Error(`No migrations in ${folder}`);

  const applied = await sql<{ version: number; md5: string }[]>`
    select version, md5 from schema_migrations order by version`;
  for (const { version, md5 } of applied) {
    const migration = known.find((candidate) => candidate.version === version);
    if (migration?.md5 === md5) continue;
    throw new StartupError(
      `The database (DATABASE_URL or DATA_DIR) was set up by a ${migration ? 'different' : 'newer'} ` +
        `release of mcp-ledger (migration ${version}). Run that release, or restore a backup.`,
    );
  }
  const missing = known.filter(({ version }) => !applied.some((row) => row.version === version));
  return { postgrator, missing: missing.toSorted((a, b) => a.version - b.version) };
}

async function applyMissing(sql: postgres.TransactionSql, folder: string) {
  await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK}::bigint)`;
  await sql`
    create table if not exists schema_migrations (
      version bigint primary key, name text, md5 text, run_at timestamptz
    )`;
  const { postgrator, missing } = await plan(sql, folder);
  // Postgrator's own `migrate` would skip a migration numbered below one already applied.
  await postgrator.runMigrations(missing);
}

/** For a process that may not migrate. */
export async function requireMigrated(sql: postgres.Sql) {
  if ((await plan(sql, MIGRATIONS)).missing.length === 0) return;
  throw new StartupError('The database is that of an older release. Upgrade a full replica first.');
}

/** Applies every missing migration, or none. Replicas that start together take turns. */
export async function migrate(sql: postgres.Sql, folder = MIGRATIONS): Promise<void> {
  try {
    await sql.begin('isolation level read committed', (inside) => applyMissing(inside, folder));
  } catch (error) {
    if (!(error instanceof postgres.PostgresError) || error.code !== NOT_PERMITTED) throw error;
    throw new StartupError(`The user in DATABASE_URL may not set up tables: ${error.message}`);
  }
}
