import { createReadStream } from 'node:fs';
import { IMPORT_LIMITS } from '../../domain/import/entry.js';
import { tooLarge } from '../../domain/import/file-problems.js';
import type { Cli } from './cli.js';

/** The product's own secrets, which no file may have sent to a server. */
export const WITHHELD =
  /^(MCP_LEDGER_|ENCRYPTION_KEY|(BOOTSTRAP_ADMIN|METRICS)_TOKEN$|OIDC_CLIENT_SECRET$|(DATABASE|EVENTSTORE)_URL$)/i;

/** The text of `file`, or of stdin for `-`. */
export async function readText(cli: Cli, file: string, maxBytes: number = IMPORT_LIMITS.bytes) {
  const source: AsyncIterable<Buffer> = file === '-' ? cli.stdin : createReadStream(file);
  const chunks = [];
  let size = 0;
  for await (const chunk of source) {
    if ((size += chunk.length) > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
}
