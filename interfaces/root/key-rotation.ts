import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { openDatabase } from '../../infrastructure/database/database.js';
import { beginRotation, finishRotation } from '../../infrastructure/secrets/generated-key.js';
import { encryptionKeys } from '../../infrastructure/secrets/keys.js';
import { reseal, sealedTables, type Resealed } from '../../infrastructure/secrets/reseal.js';
import { readSettings } from '../../infrastructure/settings.js';
import { StartupError } from '../../infrastructure/startup-error.js';

export { StartupError };

/** Seals every stored secret with the current key. A generated key is replaced by a new one first. */
export async function rotateKey(env: Readonly<Record<string, string | undefined>>) {
  const settings = readSettings(env);
  const { DATABASE_URL: url, DATA_DIR: dataDir } = settings;
  if (url === undefined && !existsSync(join(dataDir, 'postgres'))) {
    throw new StartupError(`There is no installation in ${dataDir}. Set DATA_DIR or DATABASE_URL.`);
  }
  const log = pino({ level: 'silent' });
  const database = await openDatabase(url === undefined ? { dataDir } : { url }, log);
  try {
    const sealed = await sealedTables(database.sql);
    const isGenerated = settings.ENCRYPTION_KEY === undefined;
    // Only two keys can be in use at once, so a given previous key is retired instead.
    const generated = isGenerated && settings.ENCRYPTION_KEY_PREVIOUS === undefined;
    if (generated) beginRotation(dataDir);
    const keys = encryptionKeys(settings);
    const tables: Resealed[] = [];
    for (const table of sealed) tables.push(await reseal(database.sql, table, keys));
    if (isGenerated) finishRotation(dataDir);
    return { generated, tables };
  } finally {
    await database.close();
  }
}
