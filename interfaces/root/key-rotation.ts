import { beginRotation, finishRotation } from '../../infrastructure/secrets/generated-key.js';
import { encryptionKeys } from '../../infrastructure/secrets/keys.js';
import { reseal, sealedTables, type Resealed } from '../../infrastructure/secrets/reseal.js';
import { readSettings } from '../../infrastructure/settings.js';
import type { Env } from './host.js';
import { openExistingDatabase, withResources } from './maintenance.js';

/** Seals every stored secret with the current key. A generated key is replaced by a new one first. */
export const rotateKey = (env: Env) =>
  withResources(async (onClose) => {
    const settings = readSettings(env);
    const { sql } = await openExistingDatabase(settings, onClose);
    const sealed = await sealedTables(sql);
    const isGenerated = settings.ENCRYPTION_KEY === undefined;
    // Only two keys can be in use at once, so a given previous key is retired instead.
    const generated = isGenerated && settings.ENCRYPTION_KEY_PREVIOUS === undefined;
    if (generated) beginRotation(settings.DATA_DIR);
    const keys = encryptionKeys(settings);
    const tables: Resealed[] = [];
    for (const table of sealed) tables.push(await reseal(sql, table, keys));
    if (isGenerated) finishRotation(settings.DATA_DIR);
    return { generated, tables };
  });
