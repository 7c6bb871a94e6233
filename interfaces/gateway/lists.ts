import { hash } from 'node:crypto';
import { memoized } from '../../application/gateway/memo.js';
import { offered, type Offer } from '../../application/gateway/offers.js';
import type { ServedServer, Snapshot } from '../../application/ports/snapshot.js';
import { KINDS, type CapabilityKind } from '../../domain/capability/capability.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import { presentDefinition } from '../../domain/gateway/presenting.js';
import type { Era } from '../../domain/gateway/revisions.js';

/** Pages are large because some clients read only the first. */
export const PAGE_LIMITS = { entries: 1000, characters: 2 * 1024 * 1024 } as const;

/** A withdrawal must not be hidden by a cache, and the next caller may not be allowed in. */
export const UNCACHED = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' } as const;

interface Lists {
  catalog?: WeakRef<Snapshot['catalog']>;
  /** The selected servers, as they were when `byKind` was filled. */
  servers: readonly (ServedServer | undefined)[];
  byKind: Partial<Record<CapabilityKind, ReturnType<typeof createList>>>;
}

const listsOf = memoized((_: Gateway): Lists => ({ servers: [], byKind: {} }));

/** A list is built on first use, and kept until the gateway or one of its own servers changes. */
export function listOf({ catalog }: Snapshot, gateway: Gateway, kind: CapabilityKind) {
  const lists = listsOf(gateway);
  if (lists.catalog?.deref() !== catalog) {
    const servers = gateway.servers.map(({ serverId }) => catalog.get(serverId));
    if (servers.some((served, index) => served !== lists.servers[index])) lists.byKind = {};
    lists.servers = servers;
    lists.catalog = new WeakRef(catalog);
  }
  return (lists.byKind[kind] ??= createList(
    kind,
    gateway.servers.flatMap((selection, index) => {
      const served = lists.servers[index];
      return served ? offered(gateway, selection, served, kind) : [];
    }),
  ));
}

const presented = memoized((offer: Offer) => presentDefinition(offer.capability, offer.listedAs));

function createList(kind: CapabilityKind, offers: Offer[]) {
  offers.sort((a, b) => (a.listedAs < b.listedAs ? -1 : 1));
  /** The pages, by the index at which each starts. Only those reached from the first are kept. */
  const pages = new Map<number, Partial<Record<Era, Buffer>>>([[0, {}]]);

  function serialise(era: Era, start: number): Buffer {
    const texts: string[] = [];
    let characters = 0;
    for (const offer of offers.slice(start, start + PAGE_LIMITS.entries)) {
      if ((characters += offer.capability.text.length) > PAGE_LIMITS.characters && texts[0]) break;
      texts.push(presented(offer));
    }
    const end = start + texts.length;
    const last = end < offers.length ? offers[end - 1] : undefined;
    if (last && pages.has(start) && !pages.has(end)) pages.set(end, {});
    const rest = JSON.stringify({
      nextCursor: last && Buffer.from(`${kind}:${last.listedAs}`).toString('base64url'),
      ...(era === 'modern' && UNCACHED),
    });
    const tail = rest === '{}' ? '}' : `,${rest.slice(1)}`;
    return Buffer.from(`{"${KINDS[kind].listKey}":[${texts.join(',')}]${tail}`);
  }

  /** A cursor names the last entry seen, so it holds on any replica and across changes. */
  function startOf(cursor: string | undefined): number | undefined {
    if (!cursor) return 0;
    const text = Buffer.from(cursor, 'base64url').toString();
    if (!text.startsWith(`${kind}:`)) return undefined;
    const last = text.slice(kind.length + 1);
    return offers.findLastIndex(({ listedAs }) => listedAs <= last) + 1;
  }

  return {
    /** The version differs whenever a client would see something else. */
    version: hash('sha256', offers.map((o) => o.listedAs + o.capability.fingerprint).join()),
    /** The result for `cursor`, unless that is not a cursor of this kind of list. */
    page(era: Era, cursor: string | undefined) {
      const start = startOf(cursor);
      if (start === undefined) return undefined;
      return ((pages.get(start) ?? {})[era] ??= serialise(era, start));
    },
  };
}
