import { createCommands, systemCommand } from '../../application/command.js';
import type { EventStore } from '../../application/ports/event-store.js';
import type { ReadModels } from '../../application/ports/read-models.js';
import { KEY_ROTATIONS_ID, keyRotations, rotated } from '../../domain/audit/key-rotation.js';
import { guardLog } from '../../infrastructure/replicas/rollback.js';
import { keyId } from '../../infrastructure/secrets/cipher.js';
import { beginRotation, finishRotation } from '../../infrastructure/secrets/generated-key.js';
import { encryptionKeys, type EncryptionKeys } from '../../infrastructure/secrets/keys.js';
import { reseal, sealedTables, type Resealed } from '../../infrastructure/secrets/reseal.js';
import { readSettings, type Env } from '../../infrastructure/settings.js';
import {
  openExistingDatabase,
  openExistingStore,
  withResources,
} from '../../infrastructure/maintenance.js';

/** The replicas project the entry, now or when they next start. */
const UNAWAITED: ReadModels = { catchUp: async () => true, keepPace: async () => true };

async function audit(store: EventStore, keys: EncryptionKeys, tables: readonly Resealed[]) {
  if (keys.previous === undefined) return;
  const rotation = {
    key: keyId(keys.current),
    previous: keyId(keys.previous),
    resealed: tables.reduce((sum, { resealed }) => sum + resealed, 0),
    unreadable: tables.reduce((sum, { unreadable }) => sum + unreadable.length, 0),
  };
  const { record } = createCommands(store, UNAWAITED);
  await record(systemCommand(), keyRotations, KEY_ROTATIONS_ID, (last) => rotated(last, rotation));
}

/** Seals every stored secret with the current key. A generated key is replaced by a new one first. */
export const rotateKey = (env: Env) =>
  withResources(async (onClose) => {
    const settings = readSettings(env);
    const database = await openExistingDatabase(settings, onClose);
    const { sql } = database;
    const store = guardLog(sql, await openExistingStore(settings, database, onClose));
    const sealed = await sealedTables(sql);
    const isGenerated = settings.ENCRYPTION_KEY === undefined;
    // Only two keys can be in use at once, so a given previous key is retired instead.
    const generated = isGenerated && settings.ENCRYPTION_KEY_PREVIOUS === undefined;
    if (generated) beginRotation(settings.DATA_DIR);
    const keys = encryptionKeys(settings);
    const tables: Resealed[] = [];
    for (const table of sealed) tables.push(await reseal(sql, table, keys));
    await audit(store, keys, tables);
    if (isGenerated) finishRotation(settings.DATA_DIR);
    return { generated, tables };
  });
