import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StartupError } from '../startup-error.js';

/** Where on loopback the process that holds a data folder takes commands, and with what token. */
export interface Control {
  readonly port: number;
  readonly token: string;
}

export class FolderInUse extends StartupError {}

const fileIn = (dataDir: string) => join(dataDir, 'control.json');

export const writeControl = (dataDir: string, control: Control) =>
  writeFileSync(fileIn(dataDir), JSON.stringify(control), { mode: 0o600 });

export const removeControl = (dataDir: string) => rmSync(fileIn(dataDir), { force: true });

/** Means something only while another process holds the folder's lock. */
export function readControl(dataDir: string): Control | undefined {
  const file = fileIn(dataDir);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Control) : undefined;
}
