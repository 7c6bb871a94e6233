import { statSync } from 'node:fs';
import type { Sql } from 'postgres';
import { outcomesOf, problemsOr } from '../../application/ports/findings.js';
import { createCipher, keyId, keyIdOf } from '../secrets/cipher.js';
import { existingKeys, generatedKeyFile } from '../secrets/keys.js';
import { sealedRows, sealedTables } from '../secrets/reseal.js';
import type { Settings } from '../settings.js';

const OTHERS_MAY_READ = 0o077;

const { ok, warning, failed } = outcomesOf('keys');

/** Unless it is a setting, the previous key is the file that a rotation keeps until it ends. */
function checkPrevious({ ENCRYPTION_KEY_PREVIOUS }: Settings, sealed: number) {
  const rotate = 'Run "mcp-ledger rotate-key".';
  if (sealed > 0) {
    return warning(`The previous key still seals ${sealed} of the stored secrets.`, rotate);
  }
  if (ENCRYPTION_KEY_PREVIOUS === undefined) return warning('A rotation was cut short.', rotate);
  return warning(
    'No stored secret needs the previous key.',
    'Unset ENCRYPTION_KEY_PREVIOUS, and keep that key as long as the backups made under it.',
  );
}

export async function checkKeys(settings: Settings, sql: Sql) {
  const keys = existingKeys(settings);
  const file = generatedKeyFile(settings.DATA_DIR);
  if (keys === undefined) {
    return [failed(`${file} is missing.`, 'Put your copy of it back, or set ENCRYPTION_KEY.')];
  }
  const cipher = createCipher(keys.current, keys.previous);
  const counts = { current: 0, previous: 0, unreadable: 0 };
  const lacking = new Set<string>();
  for (const table of await sealedTables(sql)) {
    for await (const { owner, sealed } of sealedRows(sql, table)) {
      if (cipher.open(owner, sealed) === undefined) {
        counts.unreadable++;
        lacking.add(`${table.table} (key ${keyIdOf(sealed)})`);
      } else counts[keyIdOf(sealed) === keyId(keys.current) ? 'current' : 'previous']++;
    }
  }
  const isExposed =
    settings.ENCRYPTION_KEY === undefined &&
    process.platform !== 'win32' &&
    (statSync(file).mode & OTHERS_MAY_READ) !== 0;
  return problemsOr(
    ok(`The key ${keyId(keys.current)} opens every stored secret (${counts.current}).`),
    counts.unreadable > 0 &&
      failed(
        `The key ${keyId(keys.current)} does not open ${counts.unreadable} of the stored secrets, ` +
          `in ${[...lacking].join(', ')}.`,
        'Set ENCRYPTION_KEY_PREVIOUS to the key that sealed them, and run "mcp-ledger rotate-key".',
      ),
    keys.previous && checkPrevious(settings, counts.previous),
    isExposed && warning(`Other users can read ${file}.`, `Run: chmod 600 ${file}`),
  );
}
