import type { Sql } from 'postgres';
import { StoreUnavailable, type EventStore } from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import { requireNoUnfinishedRestore } from '../../infrastructure/backup/restore-marks.js';
import { openDatabase, type Database } from '../../infrastructure/database/database.js';
import { migrate, migrationState } from '../../infrastructure/database/migrate.js';
import { createPostgresEventStore } from '../../infrastructure/event-store/postgres-event-store.js';
import { bindToLog, isBound } from '../../infrastructure/replicas/log-identity.js';
import type { Settings } from '../../infrastructure/settings.js';
import { StartupError } from '../../infrastructure/startup-error.js';
import { PROJECTIONS } from '../../projections/index.js';
import { prepareProjections } from '../../projections/runner/prepare.js';
import { VERSION } from '../version.js';
import type { OnClose } from './resources.js';

export async function openConfiguredDatabase(settings: Settings, log: Log, onClose: OnClose) {
  const { DATABASE_URL: url, DATA_DIR: dataDir } = settings;
  const database = await openDatabase(url === undefined ? { dataDir } : { url }, log);
  onClose(() => database.close());
  return database;
}

async function connect({ EVENTSTORE_URL: url }: Settings, database: Database, log: Log) {
  if (url === undefined) return createPostgresEventStore(database, log);
  const adapter = await import('../../infrastructure/event-store/eventstoredb-event-store.js');
  return adapter.connectEventStoreDb(url, log);
}

export async function openStore(
  settings: Settings,
  database: Database,
  log: Log,
  onClose: OnClose,
) {
  const store = await connect(settings, database, log);
  onClose(() => store.close());
  return store;
}

export const explainOutage =
  ({ kind }: EventStore) =>
  (error: unknown): never => {
    if (!(error instanceof StoreUnavailable) || kind !== 'eventstoredb') throw error;
    throw new StartupError(`EventStoreDB does not answer at EVENTSTORE_URL: ${error.message}`);
  };

const noInstallation = () =>
  new StartupError('That database holds no installation. "mcp-ledger serve" makes one.');

export async function requireTables(sql: Sql) {
  if ((await migrationState(sql)).applied.length === 0) throw noInstallation();
}

/** Refuses all but a whole installation and its own log. It only reads. */
export async function requireInstallation(sql: Sql, store: EventStore) {
  await requireNoUnfinishedRestore(sql, store).catch(explainOutage(store));
  await requireTables(sql);
  if (!(await isBound(sql, store).catch(explainOutage(store)))) throw noInstallation();
}

/** The migrated database and the log that it was built from. */
export async function openStorage(settings: Settings, log: Log, onClose: OnClose) {
  const database = await openConfiguredDatabase(settings, log, onClose);
  const store = await openStore(settings, database, log, onClose);
  await requireNoUnfinishedRestore(database.sql, store).catch(explainOutage(store));
  await migrate(database.sql);
  await bindToLog(database.sql, store).catch(explainOutage(store));
  return { database, store };
}

export async function prepareReadModels(sql: Sql) {
  const { newerRelease } = await prepareProjections(sql, PROJECTIONS, VERSION);
  if (newerRelease === undefined) return;
  throw new StartupError(
    `The read models are those of a newer release of mcp-ledger (${newerRelease}). ` +
      'Run that release, or restore a backup.',
  );
}
