import type { EventStore } from '../../application/ports/event-store.js';
import type { KeyRotation } from '../../domain/audit/key-rotation.js';
import { requireMigrated } from '../database/migrate.js';
import { openExistingDatabase, openExistingStore, withResources } from '../maintenance.js';
import { readSettings, type Env } from '../settings.js';
import { requireNoRollback } from '../storage.js';
import { keyId } from './cipher.js';
import { beginRotation, encryptionKeys, finishRotation } from './keys.js';
import { reseal, sealedTables, type Resealed } from './reseal.js';

/** Seals every stored secret with the current key. A generated key is replaced by a new one first. */
export const rotateEncryptionKey = (
  env: Env,
  audit: (store: EventStore, rotation: KeyRotation) => Promise<void>,
) =>
  withResources(async (onClose) => {
    const settings = readSettings(env);
    const database = await openExistingDatabase(settings, onClose);
    const { sql } = database;
    const store = await openExistingStore(settings, database, onClose);
    await requireMigrated(sql);
    await requireNoRollback(sql, store);
    const sealed = await sealedTables(sql);
    const isGenerated = settings.ENCRYPTION_KEY === undefined;
    // Only two keys can be in use at once, so a given previous key is retired instead.
    const generated = isGenerated && settings.ENCRYPTION_KEY_PREVIOUS === undefined;
    if (generated) beginRotation(settings.DATA_DIR);
    const keys = encryptionKeys(settings);
    const tables: Resealed[] = [];
    for (const table of sealed) tables.push(await reseal(sql, table, keys));
    if (keys.previous) {
      await audit(store, {
        key: keyId(keys.current),
        previous: keyId(keys.previous),
        resealed: tables.reduce((sum, { resealed }) => sum + resealed, 0),
        unreadable: tables.reduce((sum, { unreadable }) => sum + unreadable.length, 0),
      });
    }
    if (isGenerated) finishRotation(settings.DATA_DIR);
    return { generated, tables };
  });
