import { StoreUnavailable, type EventStore } from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import { openDatabase, type Database } from '../../infrastructure/database/database.js';
import { migrate } from '../../infrastructure/database/migrate.js';
import { createPostgresEventStore } from '../../infrastructure/event-store/postgres-event-store.js';
import { bindToLog } from '../../infrastructure/replicas/log-identity.js';
import type { Settings } from '../../infrastructure/settings.js';
import { StartupError } from '../../infrastructure/startup-error.js';
import type { OnClose } from './resources.js';

async function openStore({ EVENTSTORE_URL: url }: Settings, database: Database, log: Log) {
  if (url === undefined) return createPostgresEventStore(database, log);
  const adapter = await import('../../infrastructure/event-store/eventstoredb-event-store.js');
  return adapter.connectEventStoreDb(url, log);
}

/** The migrated database and the log that it was built from. */
export async function openStorage(settings: Settings, log: Log, onClose: OnClose) {
  const { DATABASE_URL: url, DATA_DIR: dataDir } = settings;
  const database = await openDatabase(url === undefined ? { dataDir } : { url }, log);
  onClose(() => database.close());
  await migrate(database.sql);
  const store: EventStore = await openStore(settings, database, log);
  onClose(() => store.close());
  await bindToLog(database.sql, store).catch((error: unknown) => {
    if (!(error instanceof StoreUnavailable) || store.kind !== 'eventstoredb') throw error;
    throw new StartupError(`EventStoreDB does not answer at EVENTSTORE_URL: ${error.message}`);
  });
  return { database, store };
}
