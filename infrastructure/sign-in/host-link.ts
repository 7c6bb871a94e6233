import type { Link } from '../../domain/sign-in/link.js';
import { openExistingDatabase, requireDataFolder, withResources } from '../maintenance.js';
import type { Settings } from '../settings.js';
import { StartupError } from '../startup-error.js';
import { requireTables } from '../storage.js';
import { leaveLinkFile } from './link-files.js';
import { createLinksTable } from './links-table.js';

/** Stores a sign-in link whether `serve` runs or not. The right to write there is the authority. */
export async function storeHostLink(settings: Settings, digest: string, link: Link) {
  const { DATABASE_URL: url, DATA_DIR: dataDir } = settings;
  if (url === undefined) {
    requireDataFolder(settings);
    await leaveLinkFile(dataDir, digest, link).catch(({ code }: NodeJS.ErrnoException) => {
      throw new StartupError(
        `Can't write to ${dataDir} (${code}). Run this as the user of "serve".`,
      );
    });
    return;
  }
  await withResources(async (onClose) => {
    const { sql } = await openExistingDatabase(settings, onClose);
    await requireTables(sql);
    await createLinksTable(sql).add(digest, link);
  });
}
