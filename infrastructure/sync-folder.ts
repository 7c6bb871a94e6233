import { closeSync, fsyncSync, openSync } from 'node:fs';

/** Makes a rename in `path` last through a power cut. Windows cannot sync a folder. */
export function syncFolder(path: string) {
  if (process.platform === 'win32') return;
  const folder = openSync(path, 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}
