import { randomBytes } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { syncFolder } from '../fsync.js';
import { StartupError } from '../startup-error.js';

export type Write = (chunk: Uint8Array) => Promise<void>;

function requireFreeName(file: string) {
  if (existsSync(file)) throw new StartupError(`${file} exists, and is never overwritten.`);
}

/** `file` appears only once `fill` has succeeded, whole and on disk. It replaces nothing. */
export async function writeNewFile<Result>(file: string, fill: (write: Write) => Promise<Result>) {
  requireFreeName(file);
  const draft = `${file}.${randomBytes(4).toString('hex')}.partial`;
  const handle = await open(draft, 'ax', 0o600);
  const explain = ({ message }: Error) => {
    throw new StartupError(`Can't write ${file}: ${message}.`);
  };
  try {
    const result = await fill((chunk) => handle.appendFile(chunk).catch(explain));
    await handle.sync().catch(explain);
    await handle.close();
    // Filling it can take minutes. A hard link would refuse by itself, but some disks have none.
    requireFreeName(file);
    await rename(draft, file);
    syncFolder(dirname(file));
    return result;
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}

export function readTwice(file: string) {
  if (statSync(file).isFile()) return () => createReadStream(file);
  throw new StartupError(`${file} must be a file: it is checked whole before anything is written.`);
}
