// A release's events hold no names, so that the largest fits one append. The names are in its texts.
import { LRUCache } from 'lru-cache';
import type { ISql } from 'postgres';
import { paced } from '../../../application/main-thread.js';
import { capabilityKey, KINDS, type Listed } from '../../../domain/capability/capability.js';
import { members, stringOf } from '../../../domain/json/raw-json.js';
import { isOpen, markKey, releaseAt, type Release } from '../../../domain/release/release.js';
import { definitionTexts } from '../../../projections/history/queries.js';
import { releasesOf } from '../../../projections/history/release-queries.js';

const TEXTS_AT_ONCE = 50;
/** A pending change is compared with this many of its server's latest releases. */
const RECENT_RELEASES = 5;

const names = new LRUCache<string, string>({
  maxSize: 16_000_000,
  sizeCalculation: (name, key) => name.length + key.length,
});

/** What a release lists. */
export async function listedIn(sql: ISql, { id, definitions }: Release): Promise<Listed[]> {
  const found = new Map(definitions.map((mark) => [markKey(mark), names.get(markKey(mark))]));
  const unknown = definitions.filter((mark) => found.get(markKey(mark)) === undefined);
  while (unknown.length > 0) {
    const some = unknown.splice(0, TEXTS_AT_ONCE);
    const texts = await definitionTexts(
      sql,
      some.map(({ fingerprint }) => fingerprint),
    );
    for await (const mark of paced(id, some)) {
      // The name is copied, since a slice would keep the whole text in memory.
      const name = Buffer.from(
        stringOf(members(texts.get(mark.fingerprint))?.get(KINDS[mark.kind].identifier)) ?? '',
      ).toString();
      if (name === '') throw new Error(`The definition ${mark.fingerprint} is not in the history.`);
      found.set(markKey(mark), name);
      names.set(markKey(mark), name);
    }
  }
  return definitions
    .map((mark) => ({ ...mark, name: found.get(markKey(mark)) ?? '' }))
    .sort((a, b) => (capabilityKey(a) < capabilityKey(b) ? -1 : 1));
}

/**
 * Finds the release that a listed text was meant to be: an undecided or rejected one that holds this
 * very text, or else the latest approved one that holds another text of that name.
 */
export async function releasesMeant(sql: ISql, serverId: string, revision: number) {
  const rows = await releasesOf(sql, serverId, { before: revision + 1, limit: RECENT_RELEASES });
  const recent: { release: Release; texts: Map<string, string> }[] = [];
  for (const release of rows.map((row) => releaseAt(row.release, Date.now()))) {
    if (!isOpen(release) && release.status !== 'rejected') continue;
    const listed = await listedIn(sql, release);
    recent.push({
      release,
      texts: new Map(listed.map((each) => [capabilityKey(each), each.fingerprint])),
    });
  }
  return (found: Listed) => {
    const holding = recent.flatMap(({ release, texts }) => {
      const fingerprint = texts.get(capabilityKey(found));
      return fingerprint === undefined ? [] : { release, fingerprint };
    });
    return (
      holding.find(({ fingerprint }) => fingerprint === found.fingerprint) ??
      holding.find(
        ({ release }) => release.status === 'approved' || release.status === 'rolling_out',
      )
    );
  };
}
