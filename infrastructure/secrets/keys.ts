import { existsSync } from 'node:fs';
import type { Settings } from '../settings.js';
import { generatedKey, generatedKeyFile, retiringKey } from './generated-key.js';

/** `current` seals. Either opens. */
export interface EncryptionKeys {
  readonly current: Buffer;
  readonly previous: Buffer | undefined;
}

export function encryptionKeys(settings: Settings): EncryptionKeys {
  const { ENCRYPTION_KEY: current, ENCRYPTION_KEY_PREVIOUS: previous, DATA_DIR } = settings;
  if (current) return { current, previous };
  return { current: generatedKey(DATA_DIR), previous: retiringKey(DATA_DIR) ?? previous };
}

/** As `encryptionKeys`, but it makes none. */
export function existingKeys(settings: Settings): EncryptionKeys | undefined {
  const exists = settings.ENCRYPTION_KEY ?? existsSync(generatedKeyFile(settings.DATA_DIR));
  return exists ? encryptionKeys(settings) : undefined;
}
