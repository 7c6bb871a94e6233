import { chmod, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { LinkStore } from '../../application/ports/sign-in-links.js';
import type { Link } from '../../domain/sign-in/link.js';

const FILE = /^sign-in-link\.([\da-f]{64})\.json$/;

/**
 * Only one process can open the embedded database, so a command on the host leaves its link in the
 * data folder. The file holds no secret, and `serve` can read it whichever user wrote it.
 */
export async function leaveLinkFile(dataDir: string, digest: string, link: Link) {
  const file = join(dataDir, `sign-in-link.${digest}.json`);
  await writeFile(`${file}.new`, JSON.stringify(link));
  await chmod(`${file}.new`, 0o644);
  await rename(`${file}.new`, file);
}

/** `table`, together with the links that have been left in `dataDir`. */
export function withLinkFiles(table: LinkStore, dataDir: string): LinkStore {
  // One at a time, so that a file which has been moved to the table is never moved again.
  let collecting: Promise<unknown> = Promise.resolve();
  async function move() {
    for (const name of await readdir(dataDir)) {
      const [, digest] = FILE.exec(name) ?? [];
      if (digest === undefined) continue;
      const file = join(dataDir, name);
      const text = await readFile(file, 'utf8');
      await rm(file);
      await table.add(digest, JSON.parse(text) as Link);
    }
  }
  const collect = () => (collecting = collecting.then(move, move));
  return {
    ...table,
    find: (digest) => collect().then(() => table.find(digest)),
    removeExpired: (now) => collect().then(() => table.removeExpired(now)),
  };
}
