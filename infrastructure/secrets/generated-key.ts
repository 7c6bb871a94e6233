import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StartupError } from '../startup-error.js';

export const KEY_BYTES = 32;

export const generatedKeyFile = (dataDir: string) => join(dataDir, 'encryption.key');

/** The embedded mode's encryption key, made on first use. The caller holds the folder's lock. */
export function generatedKey(dataDir: string): Buffer {
  const file = generatedKeyFile(dataDir);
  if (!existsSync(file)) {
    const text = `${randomBytes(KEY_BYTES).toString('base64')}\n`;
    writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }
  const key = Buffer.from(readFileSync(file, 'utf8'), 'base64');
  if (key.length === KEY_BYTES) return key;
  throw new StartupError(`${file} must hold ${KEY_BYTES} bytes in base64. Restore it from a copy.`);
}
