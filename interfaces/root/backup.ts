import type { Write } from '../../infrastructure/backup/backup-file.js';
import { inspectBackup } from '../../infrastructure/backup/inspect-backup.js';
import { takeBackup } from '../../infrastructure/backup/take-backup.js';
import { readSettings, type Env } from '../../infrastructure/settings.js';
import { VERSION } from '../version.js';
import { databaseOrAnswer, openExistingStore, withResources } from './maintenance.js';

export { writeNewFile } from '../../infrastructure/backup/backup-file.js';

async function* copied(chunks: AsyncIterable<Uint8Array>, write: Write) {
  for await (const chunk of chunks) {
    await write(chunk);
    yield chunk;
  }
}

/** What is written is checked on its way, as a restore would check it. It needs no key. */
export const backUp = (env: Env, write: Write) =>
  withResources(async (onClose) => {
    const settings = readSettings(env, { needsKey: false });
    const reached = await databaseOrAnswer(settings, 'backup', onClose);
    if ('answer' in reached) return inspectBackup(copied(reached.answer, write));
    const { database } = reached;
    const store = await openExistingStore(settings, database, onClose);
    return inspectBackup(copied(takeBackup(database, store, VERSION), write));
  });
