import { isPageUri } from '../../domain/capability/apps.js';
import { KINDS, type CallKind, type Listed } from '../../domain/capability/capability.js';
import type { Abilities } from '../../domain/gateway/client.js';
import type { Gateway, Selection } from '../../domain/gateway/gateway.js';
import { RENAMING } from '../../domain/gateway/names.js';
import {
  isMatchable,
  MAX_MATCHED_URI,
  plainForms,
  plainTemplate,
  spellingKey,
  spellingKeys,
} from '../../domain/gateway/uri-spelling.js';
import { createTemplateParser, matcherOf } from '../../domain/gateway/uri-template.js';
import { audienceFor } from '../../domain/gateway/use.js';
import { blockOn } from '../../domain/server/blocks.js';
import { isTurnOver, nextTurn } from '../main-thread.js';
import type { ServedCapability, ServedServer, Snapshot } from '../ports/snapshot.js';
import type { Admitted } from './admission.js';
import { memoized } from './memo.js';
import {
  appFacts,
  isKeptFrom,
  offeringOf,
  offerOf,
  selectionsBySlug,
  servedAs,
  serversOf,
} from './offers.js';

/** The weight of a read that waits for a turn: about what the worst templates can make it cost. */
const READ_WEIGHT = 10;

/** A server's templates in their order, those that not everybody is served, and its resources' keys. */
const templateIndexOf = memoized(async (served: ServedServer) => {
  const parse = createTemplateParser();
  const templates = [];
  const restricted = [];
  const blocked = served.server.blocks?.flatMap(({ capability }) => capability ?? []) ?? [];
  const all = [...served.capabilities, ...served.withheld, ...blocked];
  for (const { kind, name } of all) {
    if (kind !== 'resource_template') continue;
    if (isTurnOver()) await nextTurn(served.server.id, READ_WEIGHT);
    const template = parse(name);
    if (template) templates.push({ name, template });
    if (offerOf(served, { kind, name })?.capability.audience === 'everyone') continue;
    const plain = plainTemplate(name);
    restricted.push({ name, template, plain: parse(plain), start: plain.split('{', 1)[0] ?? '' });
  }
  const resources = new Map<string, string[]>();
  for (const { kind, name } of all) {
    if (kind !== 'resource') continue;
    if (isTurnOver()) await nextTurn(served.server.id, READ_WEIGHT);
    const key = spellingKey(name);
    resources.get(key)?.push(name);
    if (!resources.has(key)) resources.set(key, [name]);
  }
  return { templates, restricted, resources };
});

export interface Resolved {
  readonly served: ServedServer;
  /** The capability is absent if the gateway selects its server but does not serve it. */
  readonly capability: ServedCapability | undefined;
  /** The name or URI to send to the server. */
  readonly own: string;
  /** The tool or prompt that gave the link, if the read follows one. It is then the capability. */
  readonly link?: Listed | undefined;
}

/**
 * What reads a URI that is not a served resource's: the first template that matches, or else what
 * gave the link. Neither reads a resource that is not served by name, or what a blocked template
 * stands for. A link reads nothing that a withheld one does.
 */
async function readerOf(
  { gateway, principal }: Admitted,
  selection: Selection,
  served: ServedServer,
  uri: string,
  link: Listed | undefined,
) {
  const offering = offeringOf(gateway, selection, served, 'resource_template');
  if (!link && !offering.isServed.includes(1)) return undefined;
  const { templates, restricted, resources } = await templateIndexOf(served);
  if (isTurnOver()) await nextTurn(principal.id, READ_WEIGHT);
  if (!isMatchable(uri)) return undefined;
  const matches = matcherOf(uri);
  const first = templates.find(
    ({ name, template }) => servedAs(offering, name) && matches(template),
  );
  if (!first && !link) return undefined;
  const byName = offeringOf(gateway, selection, served, 'resource');
  const keys = resources.size > 0 ? spellingKeys(uri) : [];
  if (keys.some((key) => resources.get(key)?.some((own) => !servedAs(byName, own))))
    return undefined;

  const audiences = ['everyone', audienceFor(gateway, served.server)];
  const barring = restricted.filter(({ name }) => {
    const ref = { kind: 'resource_template', name } as const;
    return first
      ? blockOn(served.server, ref)
      : !audiences.includes(offerOf(served, ref)?.capability.audience ?? '');
  });
  for (const form of barring.length > 0 ? plainForms(uri) : []) {
    if (form.length > MAX_MATCHED_URI) return undefined;
    const matchesForm = matcherOf(form);
    const isBarred = barring.some(({ template, plain, start }) =>
      template && plain ? matches(template) || matchesForm(plain) : form.startsWith(start),
    );
    if (isBarred) return undefined;
  }
  if (first || !link) return first && servedAs(offering, first.name);

  const giver = servedAs(offeringOf(gateway, selection, served, link.kind), link.name);
  return served.server.resourceLinks && giver?.fingerprint === link.fingerprint ? giver : undefined;
}

const appServersOf = memoized((catalog: Snapshot['catalog']) =>
  memoized((gateway: Gateway) =>
    [...serversOf(gateway, catalog)].filter(({ served }) => served.server.apps),
  ),
);

/** A page calls tools by its server's own names, which lead to a tool only if one App has it. */
function toolOfPage({ snapshot, gateway }: Admitted, own: string, hasApps: boolean) {
  const found = appServersOf(snapshot.catalog)(gateway).flatMap(({ selection, served }) => {
    // A namesake counts while it is withheld too, or its page's calls would go to another server.
    const isNamed = ({ kind, name }: Omit<Listed, 'fingerprint'>) =>
      kind === 'tool' && name === own;
    const hasIt = offerOf(served, { kind: 'tool', name: own }) ?? served.withheld.find(isNamed);
    return hasIt
      ? { served, capability: servedAs(offeringOf(gateway, selection, served, 'tool'), own) }
      : [];
  });
  const { served, capability } = (found.length === 1 && found[0]) || {};
  if (!served || !capability || !appFacts(capability.text).isForPages) return undefined;
  return isKeptFrom(gateway, hasApps, capability)
    ? undefined
    : { served, capability, own: capability.name };
}

/** What a client asks for. */
export interface Named {
  readonly kind: CallKind;
  readonly name: string;
  readonly completes?: object | undefined;
  readonly abilities: Abilities;
}

/**
 * Where a client's name leads. The cost does not depend on the size of the catalog. Only a URI that
 * is not a served resource's has to wait, since templates are matched in turns.
 */
export function resolve(
  caller: Admitted,
  { kind, name, completes, abilities }: Named,
  link?: Listed,
): Resolved | Promise<Resolved> | undefined {
  const { snapshot, gateway } = caller;
  const { slug = '', own = '' } = RENAMING[KINDS[kind].calledBy].split(name) ?? {};
  for (const selection of selectionsBySlug(gateway).get(slug) ?? []) {
    const served = snapshot.catalog.get(selection.serverId);
    if (served === undefined) continue;
    const capability = servedAs(offeringOf(gateway, selection, served, kind), own);
    const unserved = { served, capability: undefined, own };
    if (kind !== 'resource') {
      const isOffered = capability && !isKeptFrom(gateway, abilities.apps, capability);
      return isOffered ? { served, capability, own: capability.name } : unserved;
    }
    // A host would show whatever it reads under the scheme of pages.
    if (isPageUri(name) && !(capability && appFacts(capability.text).pin)) return unserved;
    if (capability) return { served, capability, own };
    if (completes) {
      const templates = offeringOf(gateway, selection, served, 'resource_template');
      return { served, capability: servedAs(templates, own), own };
    }
    return readerOf(caller, selection, served, own, link).then((reader) => ({
      served,
      capability: reader,
      own,
      link: reader?.kind === 'resource_template' ? undefined : link,
    }));
  }
  return kind === 'tool' ? toolOfPage(caller, name, abilities.apps) : undefined;
}
