import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { FolderInUse, removeControl } from './control-port.js';

/**
 * Creates the data folder if need be, locks it, and gives the function that unlocks it. The lock
 * is the operating system's, so it ends with the process, however that ends. The file means
 * nothing by itself and is never removed: that would let two processes lock two files of one name.
 */
export function lockFolder(dataDir: string): () => void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const file = openSync(join(dataDir, 'lock'), 'a', 0o600);
  let locked = false;
  try {
    locked = tryLock(file);
  } finally {
    if (!locked) closeSync(file);
  }
  if (locked) {
    // A control file that a killed process has left names a port that anybody may have by now.
    removeControl(dataDir);
    return () => closeSync(file);
  }
  throw new FolderInUse(
    `The data folder ${dataDir} is in use by another mcp-ledger process. ` +
      'Stop that one, or set DATA_DIR to another folder.',
  );
}
