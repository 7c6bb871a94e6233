import {
  LISTED_KINDS,
  KINDS,
  type ListedKind,
  type TOPICS,
} from '../../domain/capability/capability.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import type { Snapshot } from '../ports/snapshot.js';
import { isTurnOver, nextTurn } from '../main-thread.js';
import { offeringOf, selectionsBySlug, type Offering } from './offers.js';

export type Topic = (typeof TOPICS)[number];

/** All that decides what a gateway lists. */
export interface View {
  readonly catalog: Snapshot['catalog'];
  readonly gateway: Gateway;
}

/** The server that a gateway lists under `slug`, if there is one. */
function serverIn({ catalog, gateway }: View, slug: string) {
  for (const selection of selectionsBySlug(gateway).get(slug) ?? []) {
    const served = catalog.get(selection.serverId);
    if (served) return { gateway, selection, served };
  }
  return undefined;
}

type Listed = ReturnType<typeof serverIn>;

const offeringIn = (listed: Listed, kind: ListedKind) =>
  listed && offeringOf(listed.gateway, listed.selection, listed.served, kind);

const entriesOf = (offering: Offering | undefined) =>
  offering?.offers.listed.filter(({ index }) => offering.isServed[index]) ?? [];

function listsAlike(before: Offering | undefined, after: Offering | undefined) {
  if (before === after) return true;
  const [was, is] = [entriesOf(before), entriesOf(after)];
  return (
    was.length === is.length &&
    was.every(
      ({ listedAs, capability }, at) =>
        capability.fingerprint === is[at]?.capability.fingerprint && listedAs === is[at].listedAs,
    )
  );
}

/** The topics in which a client would see something else. Only what changed is looked at. */
export async function changedTopics(before: View, after: View) {
  const changed = new Set<Topic>();
  if (!before.gateway.portable !== !after.gateway.portable) changed.add('tools');
  const slugs = new Set(
    [before, after].flatMap((view) => [...selectionsBySlug(view.gateway).keys()]),
  );
  for (const slug of slugs) {
    const [was, is] = [serverIn(before, slug), serverIn(after, slug)];
    if (was?.served === is?.served && was?.gateway === is?.gateway) continue;
    for (const kind of LISTED_KINDS) {
      const { topic } = KINDS[kind];
      if (changed.has(topic)) continue;
      if (isTurnOver()) await nextTurn(after.gateway.id);
      if (!listsAlike(offeringIn(was, kind), offeringIn(is, kind))) changed.add(topic);
    }
  }
  return changed;
}
