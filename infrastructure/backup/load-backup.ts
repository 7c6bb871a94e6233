import type { ISql, Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import { createSieve } from '../../domain/streams.js';
import { applyMigrations, migrationState } from '../database/migrate.js';
import { StartupError } from '../startup-error.js';
import { decode } from './format.js';
import type { Inspected } from './inspect-backup.js';
import { loadByAppending, loadIntoTable, type EventLoader } from './load-events.js';
import { beginBulkWork, beginLoading, primaryTables } from './primary-tables.js';
import { databaseMark, logMark, markDatabase } from './restore-marks.js';

const occupied = (what: string) =>
  new StartupError(`${what}, so nothing was changed. Restore into new, empty storage.`);

async function takeTurn(tx: ISql) {
  const taken = await tx`select where pg_try_advisory_xact_lock(hashtext('mcp-ledger restore'))`;
  if (taken.length === 0) throw new StartupError('Another restore is running on this database.');
}

async function requireEmptyDatabase(tx: ISql, { migrations }: Inspected) {
  const { applied } = await migrationState(tx);
  if (applied.length === 0) return;
  const tables = (await primaryTables(tx)).map(({ name }) => name);
  for (const table of ['events', 'log_identity', ...tables]) {
    const rows = await tx`select from ${tx(table)} limit 1`;
    if (rows.length > 0) throw occupied('The database holds an installation');
  }
  if (applied.some((version) => !migrations.includes(version))) {
    throw occupied("The database has the tables of a later release than the backup's");
  }
}

/** Refuses all but empty storage, and what an interrupted restore of this backup has left. */
async function claim(tx: ISql, store: EventStore, backup: Inspected) {
  await takeTurn(tx);
  const mark = await databaseMark(tx);
  if (!mark?.loaded) await requireEmptyDatabase(tx, backup);
  else if (mark.backup !== backup.sha256) throw occupied('The database holds another backup');
  if (store.kind === 'eventstoredb' && (await store.head()) !== undefined) {
    const inLog = await logMark(store);
    const isOurs = inLog?.backup === backup.sha256 && (!inLog.loaded || mark !== undefined);
    if (!isOurs) throw occupied('EventStoreDB holds the events of an installation');
  }
  if (!mark?.loaded) await markDatabase(tx, { backup: backup.sha256, loaded: false });
}

/**
 * Rows go into the tables that the backup's own migrations make, and later migrations then bring
 * them up to date, just as an upgrade would have.
 */
async function load(
  tx: ISql,
  store: EventStore,
  backup: Inspected,
  parts: ReturnType<typeof decode>,
  migrations?: string,
) {
  await beginBulkWork(tx);
  await applyMigrations(tx, migrations, backup.migrations);
  const tables = await beginLoading(tx);
  async function beginEvents() {
    await tables.finish();
    await applyMigrations(tx, migrations);
    return store.kind === 'postgres' ? loadIntoTable(tx) : loadByAppending(store, backup.sha256);
  }
  const isOurs = createSieve();
  let log: EventLoader | undefined;
  for await (const part of parts) {
    if ('header' in part) continue;
    if ('rows' in part) {
      await tables.load(part.table, part.rows);
      continue;
    }
    log ??= await beginEvents();
    if ('events' in part) await log.load(part.events.filter(isOurs));
    else if (part.end.sha256 === backup.sha256) await log.finish();
    else throw new StartupError('The backup changed while it was being restored.');
  }
}

/**
 * Writes an inspected backup into empty storage, and leaves it marked as unfinished for the caller
 * to build the read models. The database takes all of it or none. It can be repeated at any point.
 */
export async function loadBackup(
  { sql, store }: { readonly sql: Sql; readonly store: EventStore },
  backup: Inspected,
  read: () => AsyncIterable<Uint8Array>,
  migrations?: string,
) {
  await sql.begin((tx) => claim(tx, store, backup));
  await sql.begin(async (tx) => {
    await takeTurn(tx);
    if ((await databaseMark(tx))?.loaded !== false) return;
    await load(tx, store, backup, decode(read()), migrations);
    await markDatabase(tx, { backup: backup.sha256, loaded: true });
  });
}
