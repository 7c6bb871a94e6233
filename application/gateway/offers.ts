import { appFactsOf } from '../../domain/capability/apps.js';
import {
  byKind,
  KINDS,
  type CapabilityKind,
  type CapabilityRef,
} from '../../domain/capability/capability.js';
import { isUnportable } from '../../domain/capability/input-schema.js';
import type { Gateway, Selection } from '../../domain/gateway/gateway.js';
import { pageUri, RENAMING } from '../../domain/gateway/names.js';
import { isPortableName } from '../../domain/gateway/portable.js';
import { audienceFor } from '../../domain/gateway/use.js';
import type { HeldText, ServedCapability, ServedServer } from '../ports/snapshot.js';
import { memoized } from './memo.js';

/** A capability, and the name or URI under which clients see it. */
export interface Offer {
  readonly capability: ServedCapability;
  readonly listedAs: string;
  /** What lists are sorted by. It is `listedAs`, but for a page, and begins with the slug. */
  readonly sortedAs: string;
  /** The offer's place among its server's offers of that kind, in the order of lists. */
  readonly index: number;
}

/** All of one kind that a server offers to any gateway. */
export interface Offers {
  readonly slug: string;
  readonly listed: readonly Offer[];
  /** An offer is found by the server's own name for it, and by the forms that were made of that. */
  readonly byName: ReadonlyMap<string, Offer>;
}

const NO_APP = appFactsOf(undefined);

export const appFacts = memoized(({ bytes }: HeldText) =>
  bytes.includes('"_meta":') ? appFactsOf(JSON.parse(bytes.toString())) : NO_APP,
);

function createOffers(served: ServedServer, kind: CapabilityKind, isPortable: boolean): Offers {
  const { slug } = served.server;
  const { fit, qualify } = RENAMING[KINDS[kind].calledBy];
  const own = served.capabilities.filter((capability) => capability.kind === kind);
  const taken = new Set(own.map(({ name }) => name));
  const byName = new Map<string, Offer>();
  function take(name: string, asPortable: boolean) {
    const fitted = fit(slug, name, (short) => taken.has(short), asPortable);
    taken.add(fitted);
    return fitted;
  }
  const plainNames = own.map(({ name }) => take(name, false));
  const listed = own.map((capability, at) => {
    const { name, text } = capability;
    const plain = plainNames[at] ?? name;
    const fitted = isPortable && !isPortableName(plain) ? take(name, true) : plain;
    const sortedAs = qualify(slug, fitted);
    const isPage = kind === 'resource' && appFacts(text).pin !== undefined;
    const offer = {
      capability,
      sortedAs,
      listedAs: isPage ? pageUri(slug, name) : sortedAs,
      index: 0,
    };
    byName.set(name, offer).set(plain, offer).set(fitted, offer);
    return offer;
  });
  listed.sort((a, b) => (a.sortedAs < b.sortedAs ? -1 : 1));
  listed.forEach((offer, index) => (offer.index = index));
  return { slug, listed, byName };
}

/** What one gateway serves of a server's offers: those whose byte in `isServed` is 1. */
export interface Offering {
  readonly offers: Offers;
  readonly isServed: Uint8Array;
}

/** A server's offerings are built when they are first used, and again only when it changes. */
const offeringsAs = (isPortable: boolean) =>
  byKind((kind) =>
    memoized((served: ServedServer) => {
      const offers = createOffers(served, kind, isPortable);
      const { listed, byName } = offers;
      const wholly = (test: (offer: Offer) => boolean) => ({
        offers,
        isServed: new Uint8Array(listed.map((offer) => Number(test(offer)))),
      });
      const whole = {
        team: wholly(() => true),
        everyone: wholly(({ capability }) => capability.audience === 'everyone'),
      };
      const named = (all: Offering) =>
        memoized(({ capabilities = [] }: Selection): Offering => {
          const isServed = new Uint8Array(listed.length);
          for (const ref of capabilities) {
            const offer = ref.kind === kind ? byName.get(ref.name) : undefined;
            if (offer?.capability.name !== ref.name) continue;
            isServed[offer.index] = all.isServed[offer.index] ?? 0;
          }
          return { offers, isServed };
        });
      return { whole, named: { team: named(whole.team), everyone: named(whole.everyone) } };
    }),
  );

const [plainOfferings, portableOfferings] = [offeringsAs(false), offeringsAs(true)];

/** Lists and calls both ask this and `isKeptFrom`, so what can be called is what is listed. */
export function offeringOf(
  gateway: Gateway,
  selection: Selection,
  served: ServedServer,
  kind: CapabilityKind,
): Offering {
  const isPortable = gateway.portable && KINDS[kind].calledBy === 'name';
  const { whole, named } = (isPortable ? portableOfferings : plainOfferings)[kind](served);
  const audience = audienceFor(gateway, served.server);
  return selection.capabilities ? named[audience](selection) : whole[audience];
}

/** What a server offers to any gateway under its own name for it, or the shortened form. */
export const offerOf = (served: ServedServer, { kind, name }: CapabilityRef) =>
  plainOfferings[kind](served).whole.team.offers.byName.get(name);

/** Selections can share a slug: a deleted server's selection stays beside its successor's. */
export const selectionsBySlug = memoized(({ servers }: Gateway) => {
  const bySlug = new Map<string, Selection[]>();
  for (const selection of servers) {
    bySlug.set(selection.slug, [...(bySlug.get(selection.slug) ?? []), selection]);
  }
  return bySlug;
});

export function servedAs({ offers, isServed }: Offering, name: string) {
  const offer = offers.byName.get(name);
  return offer && isServed[offer.index] ? offer.capability : undefined;
}

/** The servers that a gateway selects and that exist. */
export function* serversOf({ servers }: Gateway, catalog: ReadonlyMap<string, ServedServer>) {
  for (const selection of servers) {
    const served = catalog.get(selection.serverId);
    if (served) yield { selection, served };
  }
}

const unportable = memoized(({ bytes }: HeldText) => isUnportable('tool', bytes.toString()));

export const isOddTool = ({ kind, text }: ServedCapability) => kind === 'tool' && unportable(text);

/** Whether a served tool is left out all the same: by a portable gateway, or for want of Apps. */
export const isKeptFrom = (gateway: Gateway, hasApps: boolean, capability: ServedCapability) =>
  capability.kind === 'tool' &&
  ((!hasApps && !appFacts(capability.text).isForModel) ||
    (gateway.portable === true && isOddTool(capability)));
