// No gateway keeps a list of its own. Each server's entries are serialised in blocks, when a page
// first needs them, and a page is a row of slices of those blocks, whichever gateway it is for.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { memoized } from '../../application/gateway/memo.js';
import type { Offer, Offering, Offers } from '../../application/gateway/offers.js';
import { KINDS, type ListedKind } from '../../domain/capability/capability.js';
import { presentDefinition } from '../../domain/gateway/presenting.js';
import type { Era } from '../../domain/gateway/revisions.js';

/** Pages are large because some clients read only the first. */
export const PAGE_LIMITS = { entries: 1000, characters: 2 * 1024 * 1024 } as const;

/** A withdrawal must not be hidden by a cache, and the next caller may not be allowed in. */
export const UNCACHED = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' } as const;

/** A block is small, since a page that takes one entry from it has to serialise all. */
const BLOCK_CHARACTERS = 16 * 1024;
/** A page up to this size is also kept in one piece, which is quicker to send. */
const SMALL_PAGE_CHARACTERS = 256 * 1024;
const CACHE = { bytes: 64 * 1024 * 1024, bytesForEachKey: 1024, lifeMs: 30_000 } as const;

/** Each entry has a comma before it, and `starts` says where. A small page has no `starts`. */
interface Serialised {
  readonly bytes: Buffer;
  readonly starts?: readonly number[];
}

/** The keys are text, so the cache keeps no old catalog in memory. */
const cache = new LRUCache<string, Serialised>({
  maxSize: CACHE.bytes,
  sizeCalculation: ({ bytes, starts = [] }) =>
    bytes.length + 8 * starts.length + CACHE.bytesForEachKey,
  ttl: CACHE.lifeMs,
  ttlAutopurge: true,
  ttlResolution: 0,
});

export const cachedListBytes = () => cache.calculatedSize;

interface Block {
  readonly key: string;
  readonly slug: string;
  readonly offers: Offer[];
}

let blockCount = 0;

/** The block of each of a server's offers. */
const blocksOf = memoized(({ slug, listed }: Offers) => {
  let block: Block | undefined;
  let characters = 0;
  return listed.map((offer) => {
    const length = offer.capability.text.characters;
    if (!block || (characters += length) > BLOCK_CHARACTERS) {
      block = { key: String(blockCount++), slug, offers: [] };
      characters = length;
    }
    block.offers.push(offer);
    return block;
  });
});

export function serialise({ key, slug, offers }: Block): Serialised {
  let serialised = cache.get(key);
  if (serialised) return serialised;
  const texts = offers.map(
    ({ capability: { kind, text }, listedAs }) =>
      `,${presentDefinition(kind, text.bytes.toString(), listedAs, slug)}`,
  );
  let length = 0;
  const starts = [0, ...texts.map((text) => (length += Buffer.byteLength(text)))];
  // A buffer from Node's pool would keep the whole pool alive, and the cache could not count that.
  const bytes = Buffer.alloc(length);
  bytes.write(texts.join(''));
  cache.set(key, (serialised = { bytes, starts }));
  return serialised;
}

/** What a page holds. Working that out serialises nothing. */
export interface Page {
  readonly head: string;
  /** Each run is a block's entries from `from` up to `to`. */
  readonly runs: readonly { readonly block: Block; readonly from: number; readonly to: number }[];
  readonly tail: string;
  readonly characters: number;
  /** Only a small page has a key. Equal pages have the same, whichever gateways they are for. */
  readonly key: string | undefined;
}

/** A cursor names the last entry seen, so it holds on any replica and across changes. */
const cursorAfter = (kind: ListedKind, { sortedAs }: Offer) =>
  Buffer.from(`${kind}:${sortedAs}`).toString('base64url');

/** The name after which a page begins, unless `cursor` is not one of this kind of list. */
export function readCursor(kind: ListedKind, cursor: string): string | undefined {
  if (cursor === '') return '';
  const text = Buffer.from(cursor, 'base64url').toString();
  return text.startsWith(`${kind}:`) ? text.slice(kind.length + 1) : undefined;
}

/** The page that follows the name `after`. The `offerings` are in the order of the list. */
export function pageOf(
  offerings: readonly Offering[],
  kind: ListedKind,
  era: Era,
  after: string,
): Page {
  const runs: { block: Block; from: number; to: number }[] = [];
  let [entries, characters] = [0, 0];
  let last: Offer | undefined;

  /** Adds an offering's entries, and says whether any is left for the next page. */
  function overflows({ offers, isServed }: Offering) {
    if ((offers.listed.at(-1)?.sortedAs ?? '') <= after) return false;
    const blocks = blocksOf(offers);
    for (const offer of offers.listed) {
      const block = blocks[offer.index];
      if (!block || !isServed[offer.index] || (!last && offer.sortedAs <= after)) continue;
      const length = offer.capability.text.characters;
      const isFull =
        entries === PAGE_LIMITS.entries || characters + length > PAGE_LIMITS.characters;
      if (last && isFull) return true;
      entries++;
      characters += length;
      last = offer;
      const [run, from] = [runs.at(-1), offer.index - (block.offers[0]?.index ?? 0)];
      if (run?.block === block && run.to === from) run.to++;
      else runs.push({ block, from, to: from + 1 });
    }
    return false;
  }

  const nextCursor = offerings.some(overflows) && last ? cursorAfter(kind, last) : undefined;
  const rest = JSON.stringify({ nextCursor, ...(era === 'modern' && UNCACHED) });
  const head = `{"${KINDS[kind].listKey}":[`;
  const tail = rest === '{}' ? ']}' : `],${rest.slice(1)}`;
  const key =
    characters > SMALL_PAGE_CHARACTERS
      ? undefined
      : hash('sha256', head + runs.map((r) => `${r.block.key} ${r.from} ${r.to}`).join() + tail);
  return { head, runs, tail, characters, key };
}

export const cachedPage = (key: string | undefined) => (key ? cache.get(key)?.bytes : undefined);

/** The result, in pieces that are shared with other answers and must not be changed. */
export function bytesOf({ head, runs, tail, key }: Page): Buffer[] {
  const whole = cachedPage(key);
  if (whole) return [whole];
  const slices = runs.map(({ block, from, to }, index) => {
    const { bytes, starts = [] } = serialise(block);
    const firstComma = index === 0 ? 1 : 0;
    return bytes.subarray((starts[from] ?? 0) + firstComma, starts[to]);
  });
  const pieces = [Buffer.from(head), ...slices, Buffer.from(tail)];
  if (key === undefined) return pieces;
  const bytes = Buffer.alloc(pieces.reduce((sum, { length }) => sum + length, 0));
  pieces.reduce((at, piece) => at + piece.copy(bytes, at), 0);
  cache.set(key, { bytes });
  return [bytes];
}
