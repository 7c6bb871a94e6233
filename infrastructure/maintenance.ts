// Opens the storage for the commands that are run with the settings of `serve`, and use no API.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import postgres from 'postgres';
import { StoreUnavailable } from '../application/ports/event-store.js';
import { askRunning, FolderInUse, readControl } from './database/control-port.js';
import type { Database } from './database/database.js';
import { isOutage } from './database/driver.js';
import type { SchemasFirst } from './database/server.js';
import { createResources, type OnClose } from './resources.js';
import type { Settings } from './settings.js';
import { StartupError } from './startup-error.js';
import { openConfiguredDatabase, openStore, requireInstallation } from './storage.js';

export const silent = pino({ level: 'silent' });

function explainDatabase(error: unknown): never {
  const isOfDatabase =
    error instanceof postgres.PostgresError || error instanceof StoreUnavailable || isOutage(error);
  if (!isOfDatabase || !(error instanceof Error)) throw error;
  throw new StartupError(`The storage failed: ${error.message}. It is safe to try again.`);
}

export async function withResources<Result>(work: (onClose: OnClose) => Promise<Result>) {
  const { onClose, close } = createResources(silent);
  return work(onClose).catch(explainDatabase).finally(close);
}

export function requireDataFolder({ DATABASE_URL, DATA_DIR }: Settings) {
  if (DATABASE_URL === undefined && !existsSync(join(DATA_DIR, 'postgres'))) {
    throw new StartupError(
      `There is no installation in ${DATA_DIR}. Set DATA_DIR or DATABASE_URL.`,
    );
  }
}

/** Opens the database, and neither creates nor migrates it. */
export async function openExistingDatabase(
  settings: Settings,
  onClose: OnClose,
  schemasFirst?: SchemasFirst,
) {
  requireDataFolder(settings);
  return openConfiguredDatabase(settings, silent, onClose, schemasFirst);
}

/** The log of the installation that `database` holds. */
export async function openExistingStore(settings: Settings, database: Database, onClose: OnClose) {
  const store = await openStore(settings, database, silent, onClose);
  await requireInstallation(database.sql, store);
  return store;
}

/**
 * Only one process can have an embedded database open. If that is a running installation, this
 * gives its answer to `command` in place of the database.
 */
export async function databaseOrAnswer(
  settings: Settings,
  command: 'backup' | 'doctor',
  onClose: OnClose,
  schemasFirst?: SchemasFirst,
): Promise<{ database: Database } | { answer: AsyncIterable<Uint8Array> }> {
  try {
    return { database: await openExistingDatabase(settings, onClose, schemasFirst) };
  } catch (error) {
    if (!(error instanceof FolderInUse)) throw error;
    const control = readControl(settings.DATA_DIR);
    if (control) return { answer: askRunning(control, command) };
    throw new StartupError(
      `${settings.DATA_DIR} is in use by an mcp-ledger that is starting, stopping or running ` +
        'another command. Try again shortly.',
    );
  }
}
