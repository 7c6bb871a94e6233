import {
  byKind,
  KINDS,
  type CallKind,
  type CapabilityKind,
  type CapabilityRef,
} from '../../domain/capability/capability.js';
import type { Gateway, Selection } from '../../domain/gateway/gateway.js';
import { RENAMING } from '../../domain/gateway/names.js';
import { isMatchable, spellingKey, spellingKeys } from '../../domain/gateway/uri-spelling.js';
import { createTemplateParser, matcherOf } from '../../domain/gateway/uri-template.js';
import { audienceFor } from '../../domain/gateway/use.js';
import type { ServedCapability, ServedServer } from '../ports/snapshot.js';
import { isTurnOver, nextTurn } from '../main-thread.js';
import type { Admitted } from './admission.js';
import { memoized } from './memo.js';

/** A capability, and the name or URI under which clients see it. */
export interface Offer {
  readonly capability: ServedCapability;
  readonly listedAs: string;
  /** The offer's place among its server's offers of that kind, in the order of lists. */
  readonly index: number;
}

/** All of one kind that a server offers to any gateway. */
export interface Offers {
  /** The offers, sorted by `listedAs`. */
  readonly listed: readonly Offer[];
  /** An offer is found by the server's own name for it, and by the shortened form. */
  readonly byName: ReadonlyMap<string, Offer>;
}

function createOffers({ server: { slug }, capabilities }: ServedServer, kind: CapabilityKind) {
  const { fit, qualify } = RENAMING[KINDS[kind].calledBy];
  const own = capabilities.filter((capability) => capability.kind === kind);
  const taken = new Set(own.map(({ name }) => name));
  const byName = new Map<string, Offer>();
  const listed = own.map((capability) => {
    const fitted = fit(slug, capability.name, (short) => taken.has(short));
    const offer = { capability, listedAs: qualify(slug, fitted), index: 0 };
    taken.add(fitted);
    byName.set(capability.name, offer).set(fitted, offer);
    return offer;
  });
  listed.sort((a, b) => (a.listedAs < b.listedAs ? -1 : 1));
  listed.forEach((offer, index) => (offer.index = index));
  return { listed, byName };
}

/** What one gateway serves of a server's offers: those whose byte in `isServed` is 1. */
export interface Offering {
  readonly offers: Offers;
  readonly isServed: Uint8Array;
}

/** A server's offerings are built when they are first used, and again only when it changes. */
const offeringsOf = byKind((kind) =>
  memoized((served: ServedServer) => {
    const offers: Offers = createOffers(served, kind);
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

/** Lists and calls both ask this, so what can be called is exactly what is listed. */
export function offeringOf(
  gateway: Gateway,
  selection: Selection,
  served: ServedServer,
  kind: CapabilityKind,
): Offering {
  const { whole, named } = offeringsOf[kind](served);
  const audience = audienceFor(gateway, served.server);
  return selection.capabilities ? named[audience](selection) : whole[audience];
}

/** What a server offers to any gateway under its own name for it, or the shortened form. */
export const offerOf = (served: ServedServer, { kind, name }: CapabilityRef) =>
  offeringsOf[kind](served).whole.team.offers.byName.get(name);

/** Selections can share a slug: a deleted server's selection stays beside its successor's. */
export const selectionsBySlug = memoized(({ servers }: Gateway) => {
  const bySlug = new Map<string, Selection[]>();
  for (const selection of servers) {
    bySlug.set(selection.slug, [...(bySlug.get(selection.slug) ?? []), selection]);
  }
  return bySlug;
});

/** The weight of a read that waits for a turn: about what the worst templates can make it cost. */
const READ_WEIGHT = 10;

/** A server's templates in their order, and its resources by their `spellingKey`. */
const templateIndexOf = memoized(async (served: ServedServer) => {
  const parse = createTemplateParser();
  const templates = [];
  for (const { kind, name } of served.capabilities) {
    if (kind !== 'resource_template') continue;
    if (isTurnOver()) await nextTurn(served.server.id, READ_WEIGHT);
    const template = parse(name);
    if (template) templates.push({ name, template });
  }
  const resources = new Map<string, string[]>();
  for (const { kind, name } of [...served.withheld, ...served.capabilities]) {
    if (kind !== 'resource') continue;
    if (isTurnOver()) await nextTurn(served.server.id, READ_WEIGHT);
    const key = spellingKey(name);
    resources.get(key)?.push(name);
    if (!resources.has(key)) resources.set(key, [name]);
  }
  return { templates, resources };
});

function servedAs({ offers, isServed }: Offering, name: string) {
  const offer = offers.byName.get(name);
  return offer && isServed[offer.index] ? offer.capability : undefined;
}

/** The first template that reads `uri`. None reads a resource that is not served by name. */
async function templateFor(
  { gateway, principal }: Admitted,
  selection: Selection,
  served: ServedServer,
  uri: string,
) {
  const offering = offeringOf(gateway, selection, served, 'resource_template');
  if (!offering.isServed.includes(1)) return undefined;
  const { templates, resources } = await templateIndexOf(served);
  if (isTurnOver()) await nextTurn(principal.id, READ_WEIGHT);
  if (!isMatchable(uri)) return undefined;
  const matches = matcherOf(uri);
  const first = templates.find(
    ({ name, template }) => servedAs(offering, name) && matches(template),
  );
  if (first === undefined) return undefined;
  const byName = offeringOf(gateway, selection, served, 'resource');
  const keys = resources.size > 0 ? spellingKeys(uri) : [];
  const isWithheld = keys.some((key) => resources.get(key)?.some((own) => !servedAs(byName, own)));
  return isWithheld ? undefined : servedAs(offering, first.name);
}

export interface Resolved {
  readonly served: ServedServer;
  /** The capability is absent if the gateway selects its server but does not serve it. */
  readonly capability: ServedCapability | undefined;
  /** The name or URI to send to the server. */
  readonly own: string;
}

/**
 * Where a client's name leads. The cost does not depend on the size of the catalog. Only a URI that
 * is not a served resource's has to wait, since templates are matched in turns.
 */
export function resolve(
  caller: Admitted,
  kind: CallKind,
  name: string,
): Resolved | Promise<Resolved> | undefined {
  const qualified = RENAMING[KINDS[kind].calledBy].split(name);
  if (qualified === undefined) return undefined;
  const { snapshot, gateway } = caller;
  const { slug, own } = qualified;
  for (const selection of selectionsBySlug(gateway).get(slug) ?? []) {
    const served = snapshot.catalog.get(selection.serverId);
    if (served === undefined) continue;
    const capability = servedAs(offeringOf(gateway, selection, served, kind), own);
    if (capability) return { served, capability, own: capability.name };
    if (kind !== 'resource') return { served, capability, own };
    const found = templateFor(caller, selection, served, own);
    return found.then((template) => ({ served, capability: template, own }));
  }
  return undefined;
}
