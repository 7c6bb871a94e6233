import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import { knownMigrations } from '../database/migrate.js';
import { databaseOrAnswer, openExistingStore, silent, withResources } from '../maintenance.js';
import { createCipher, keyId } from '../secrets/cipher.js';
import { existingKeys, type EncryptionKeys } from '../secrets/keys.js';
import { readSettings, type Env } from '../settings.js';
import { StartupError } from '../startup-error.js';
import { bindToLog, explainOutage, openConfiguredDatabase, openStore } from '../storage.js';
import { readTwice, type Write } from './backup-file.js';
import { inspectBackup, type Inspected } from './inspect-backup.js';
import { loadBackup } from './load-backup.js';
import { unmarkDatabase } from './restore-marks.js';
import { takeBackup } from './take-backup.js';

export interface RestoreOptions {
  /** Stop after checking the file and the key. */
  readonly check?: boolean;
  readonly allowUnreadable?: boolean;
}

interface RestoreNeeds {
  readonly report: (step: string) => void;
  readonly refill: (sql: Sql, store: EventStore) => Promise<void>;
  readonly auditRoot: (sql: Sql) => Promise<string | undefined>;
}

async function* copied(chunks: AsyncIterable<Uint8Array>, write: Write) {
  for await (const chunk of chunks) {
    await write(chunk);
    yield chunk;
  }
}

/** What is written is checked on its way, as a restore would check it. It needs no key. */
export const backUp = (env: Env, release: string, write: Write) =>
  withResources(async (onClose) => {
    const settings = readSettings(env, { needsKey: false });
    const reached = await databaseOrAnswer(settings, 'backup', onClose);
    if ('answer' in reached) return inspectBackup(copied(reached.answer, write));
    const { database } = reached;
    const store = await openExistingStore(settings, database, onClose);
    return inspectBackup(copied(takeBackup(database, store, release), write));
  });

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

/** Nothing is opened before the whole file and the key have been checked. */
export async function restore(
  env: Env,
  file: string,
  options: RestoreOptions,
  { report, refill, auditRoot }: RestoreNeeds,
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
      await refill(sql, store);
      if ((await auditRoot(sql)) !== backup.auditRoot) {
        throw new StartupError(
          "The restored log's audit root is not the backup's. Is the store shared?",
        );
      }
      await unmarkDatabase(sql);
    };
    await write().catch(explainOutage(store));
  });
  return backup;
}
