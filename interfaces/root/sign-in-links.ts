import { systemCommand } from '../../application/command.js';
import { newLink } from '../../application/sign-in/links.js';
import { SYSTEM_ACTOR } from '../../domain/events.js';
import { appUrlOf, readSettings, type Env } from '../../infrastructure/settings.js';
import { leaveLinkFile } from '../../infrastructure/sign-in/link-files.js';
import { createLinksTable } from '../../infrastructure/sign-in/links-table.js';
import { StartupError } from '../../infrastructure/startup-error.js';
import type { Core } from './core.js';
import {
  openExistingDatabase,
  requireDataFolder,
  withResources,
} from '../../infrastructure/maintenance.js';
import { requireTables } from '../../infrastructure/storage.js';

export const firstSignInLink = (core: Core, admin: string) =>
  core.services.links.issue(systemCommand(), admin, 'first_start');

/** The right to write to the storage is the authority. It works whether `serve` runs or not. */
export async function hostSignInLink(env: Env, person: string) {
  const settings = readSettings(env);
  const { DATABASE_URL: url, DATA_DIR: dataDir } = settings;
  const wanted = { person, source: 'host', issuedBy: SYSTEM_ACTOR } as const;
  const { digest, link, shown } = newLink(appUrlOf(settings, settings.PORT), wanted);
  if (url === undefined) {
    requireDataFolder(settings);
    await leaveLinkFile(dataDir, digest, link).catch(({ code }: NodeJS.ErrnoException) => {
      throw new StartupError(
        `Can't write to ${dataDir} (${code}). Run this as the user of "serve".`,
      );
    });
    return shown;
  }
  await withResources(async (onClose) => {
    const { sql } = await openExistingDatabase(settings, onClose);
    await requireTables(sql);
    await createLinksTable(sql).add(digest, link);
  });
  return shown;
}
