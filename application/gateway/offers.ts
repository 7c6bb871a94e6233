import {
  byKind,
  capabilityKey,
  KINDS,
  type CallKind,
  type CapabilityKind,
} from '../../domain/capability/capability.js';
import type { Gateway, Selection } from '../../domain/gateway/gateway.js';
import { RENAMING } from '../../domain/gateway/names.js';
import {
  isAmong,
  isMatchable,
  matchesTemplate,
  plainUri,
} from '../../domain/gateway/uri-template.js';
import { audienceFor } from '../../domain/gateway/use.js';
import type { ServedCapability, ServedServer } from '../ports/snapshot.js';
import type { Admitted } from './admission.js';
import { memoized } from './memo.js';

/** A capability, and the name or URI under which clients see it. */
export interface Offer {
  readonly capability: ServedCapability;
  readonly listedAs: string;
}

/** A server's offers are built when it is first used, and again only when it changes. */
const offersOf = memoized(({ server: { slug }, capabilities }: ServedServer) =>
  byKind((kind) => {
    const { fit, qualify } = RENAMING[KINDS[kind].calledBy];
    const own = capabilities.filter((capability) => capability.kind === kind);
    const taken = new Set(own.map(({ name }) => name));
    /** An offer is found by the server's own name for it, and by the shortened form. */
    const byName = new Map<string, Offer>();
    const listed = own.map((capability) => {
      const fitted = fit(slug, capability.name, (short) => taken.has(short));
      const offer = { capability, listedAs: qualify(slug, fitted) };
      taken.add(fitted);
      byName.set(capability.name, offer).set(fitted, offer);
      return offer;
    });
    return { listed, byName };
  }),
);

/** Selections can share a slug: a deleted server's selection stays beside its successor's. */
const selectionsBySlug = memoized(({ servers }: Gateway) => {
  const bySlug = new Map<string, Selection[]>();
  for (const selection of servers) {
    bySlug.set(selection.slug, [...(bySlug.get(selection.slug) ?? []), selection]);
  }
  return bySlug;
});

const selectedKeys = memoized(
  ({ capabilities = [] }: Selection) => new Set(capabilities.map(capabilityKey)),
);

/** Lists and calls both ask this, so what can be called is exactly what is listed. */
function isServed(gateway: Gateway, selection: Selection, served: ServedServer, offer: Offer) {
  const { capability } = offer;
  if (capability.audience !== 'everyone' && audienceFor(gateway, served.server) !== 'team') {
    return false;
  }
  return !selection.capabilities || selectedKeys(selection).has(capabilityKey(capability));
}

/** What `gateway` lists of one selected server. */
export const offered = (
  gateway: Gateway,
  selection: Selection,
  served: ServedServer,
  kind: CapabilityKind,
) => offersOf(served)[kind].listed.filter((offer) => isServed(gateway, selection, served, offer));

/** The resources that a gateway does not serve by name, and so not through a template either. */
const withheldUris = memoized((served: ServedServer) =>
  memoized((gateway: Gateway) => {
    const selection = gateway.servers.find(({ serverId }) => serverId === served.server.id);
    const unserved = offersOf(served)
      .resource.listed.filter((offer) => !selection || !isServed(gateway, selection, served, offer))
      .map(({ capability }) => capability);
    const resources = [...served.withheld, ...unserved].filter(({ kind }) => kind === 'resource');
    return new Set(resources.map(({ name }) => plainUri(name)));
  }),
);

export interface Resolved {
  readonly served: ServedServer;
  /** The capability is absent if the gateway selects its server but does not serve it. */
  readonly capability: ServedCapability | undefined;
  /** The name or URI to send to the server. */
  readonly own: string;
}

/** Where a client's name leads. The cost does not depend on the size of the catalog. */
export function resolve(
  { snapshot: { catalog }, gateway }: Admitted,
  kind: CallKind,
  name: string,
): Resolved | undefined {
  const qualified = RENAMING[KINDS[kind].calledBy].split(name);
  if (qualified === undefined) return undefined;
  const { slug, own } = qualified;
  for (const selection of selectionsBySlug(gateway).get(slug) ?? []) {
    const served = catalog.get(selection.serverId);
    if (served === undefined) continue;
    const offer = offersOf(served)[kind].byName.get(own);
    if (offer && isServed(gateway, selection, served, offer)) {
      return { served, capability: offer.capability, own: offer.capability.name };
    }
    const templates =
      kind === 'resource' && isMatchable(own) && !isAmong(withheldUris(served)(gateway), own)
        ? offered(gateway, selection, served, 'resource_template')
        : [];
    const template = templates.find(({ capability }) => matchesTemplate(capability.name, own));
    return { served, capability: template?.capability, own };
  }
  return undefined;
}
