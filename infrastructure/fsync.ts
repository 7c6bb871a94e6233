import { closeSync, fsyncSync, openSync } from 'node:fs';

function sync(path: string, flags: string) {
  const file = openSync(path, flags);
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

export const syncFile = (path: string) => sync(path, 'r+');

/** Makes a rename in `path` last through a power cut. Windows cannot sync a folder. */
export function syncFolder(path: string) {
  if (process.platform !== 'win32') sync(path, 'r');
}
