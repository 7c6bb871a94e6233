import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import { readTwice } from '../../infrastructure/backup/backup-file.js';
import { inspectBackup, type Inspected } from '../../infrastructure/backup/inspect-backup.js';
import { loadBackup } from '../../infrastructure/backup/load-backup.js';
import { unmarkDatabase } from '../../infrastructure/backup/restore-marks.js';
import { knownMigrations } from '../../infrastructure/database/migrate.js';
import { bindToLog } from '../../infrastructure/replicas/log-identity.js';
import { createCipher, keyId } from '../../infrastructure/secrets/cipher.js';
import { existingKeys, type EncryptionKeys } from '../../infrastructure/secrets/keys.js';
import { readSettings, type Env } from '../../infrastructure/settings.js';
import { StartupError } from '../../infrastructure/startup-error.js';
import { spanHashes, treeSize } from '../../projections/audit-log/tree-queries.js';
import { PROJECTIONS } from '../../projections/index.js';
import { readCheckpoints } from '../../projections/runner/queries.js';
import { startRunner } from '../../projections/runner/runner.js';
import { silent, withResources } from './maintenance.js';
import { explainOutage, openConfiguredDatabase, openStore, prepareReadModels } from './storage.js';

const LOOK_EVERY_MS = 1000;

export interface RestoreOptions {
  /** Stop after checking the file and the key. */
  readonly check?: boolean;
  readonly allowUnreadable?: boolean;
}

function requireKeys({ unreadable }: Inspected, keys: EncryptionKeys | undefined) {
  const lacking = Object.entries(unreadable).map(([key, count]) => `${count} with the key ${key}`);
  if (lacking.length === 0) return;
  const given = keys ? `ENCRYPTION_KEY is the key ${keyId(keys.current)}` : 'No key is set';
  throw new StartupError(
    `${given}, and the backup has secrets that are sealed otherwise: ${lacking.join(', ')}. ` +
      "Nothing was changed. Set ENCRYPTION_KEY to the old installation's key (encryption.key in " +
      'its data folder, if it was embedded), and ENCRYPTION_KEY_PREVIOUS to a second one. ' +
      'If the key is lost, --allow-unreadable restores everything else.',
  );
}

async function buildReadModels(sql: Sql, store: EventStore) {
  await prepareReadModels(sql);
  const head = (await store.head()) ?? '';
  const options = { projections: PROJECTIONS, confirmEveryMs: LOOK_EVERY_MS, log: silent };
  const runner = startRunner({ sql, store, ...options });
  try {
    while (!(await runner.reach(head, LOOK_EVERY_MS))) {
      const stopped = (await readCheckpoints(sql)).find(({ halted }) => halted !== null);
      if (stopped) throw new StartupError(`Can't build ${stopped.name}: ${stopped.halted}`);
      // The runner would wait for a lost event store for good. This says so.
      await store.head();
    }
  } finally {
    await runner.stop();
  }
}

async function requireSameRoot(sql: Sql, { auditRoot }: Inspected) {
  const [root] = await spanHashes(sql, [{ start: 0, end: await treeSize(sql) }]);
  if (root?.toString('base64') === auditRoot) return;
  throw new StartupError("The restored log's audit root is not the backup's. Is the store shared?");
}

/** Nothing is opened before the whole file and the key have been checked. */
export async function restore(
  env: Env,
  file: string,
  options: RestoreOptions,
  report: (step: string) => void,
) {
  const settings = readSettings(env);
  const keys = existingKeys(settings);
  const read = readTwice(file);
  const backup = await inspectBackup(read(), keys && createCipher(keys.current, keys.previous));
  const known = await knownMigrations();
  if (backup.migrations.some((version) => !known.includes(version))) {
    throw new StartupError(`A newer release (${backup.release}) wrote this backup. Upgrade first.`);
  }
  if (!options.allowUnreadable) requireKeys(backup, keys);
  if (options.check) return backup;

  await withResources(async (onClose) => {
    report('Writing the tables and the events');
    const database = await openConfiguredDatabase(settings, silent, onClose);
    const { sql } = database;
    const store = await openStore(settings, database, silent, onClose);
    const write = async () => {
      await loadBackup({ sql, store }, backup, read);
      await bindToLog(sql, store);
      report('Building the read models');
      await buildReadModels(sql, store);
      await requireSameRoot(sql, backup);
      await unmarkDatabase(sql);
    };
    await write().catch(explainOutage(store));
  });
  return backup;
}
