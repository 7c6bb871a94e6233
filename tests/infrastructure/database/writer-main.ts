// Appends to the embedded database in argv[2] until it is killed, printing each outcome.
import { writeSync } from 'node:fs';
import { openDatabase } from '../../../infrastructure/database/database.js';
import { migrate } from '../../../infrastructure/database/migrate.js';
import { createPostgresEventStore } from '../../../infrastructure/event-store/postgres-event-store.js';
import { silentLog } from '../../support/storage.js';
import { events } from '../event-store/fixtures.js';

const log = { ...silentLog, error: ({ err }) => writeSync(1, `stopped ${err?.message}\n`) };
const database = await openDatabase({ dataDir: process.argv[2] }, log);
await migrate(database.sql);
const store = createPostgresEventStore(database, log);
for (let revision = -1; ;) {
  ({ revision } = await store.append('mcpledger_test-1', revision, events(3)));
  writeSync(1, `acknowledged ${revision}\n`);
}
