import type { Admission, Admitted } from '../../application/gateway/admission.js';
import { invalidParams, isRefused, type Refused } from '../../application/gateway/ending.js';
import { memoized } from '../../application/gateway/memo.js';
import { isKeptFrom, offeringOf, type Offering } from '../../application/gateway/offers.js';
import type { Snapshot } from '../../application/ports/snapshot.js';
import { isTurnOver, nextTurn } from '../../application/main-thread.js';
import { LISTED_KINDS, KINDS, type ListedKind } from '../../domain/capability/capability.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import { RENAMING } from '../../domain/gateway/names.js';
import { stringOf } from '../../domain/json/raw-json.js';
import { abilitiesOf, type Exchange } from './message.js';
import { bytesOf, cachedPage, pageOf, readCursor, serialise } from './pages.js';

export const LISTED_BY = new Map<unknown, ListedKind>(
  LISTED_KINDS.map((kind) => [KINDS[kind].listMethod, kind]),
);

/** A page that waits for a turn stands back by its size, so small ones pass a crowd of large. */
const CHARACTERS_PER_WEIGHT = 20_000;

/** Each server's entries stand together in a list, since their names all begin with its slug. */
const inListOrder = memoized(({ servers }: Gateway) => {
  const sorted = ({ qualify }: (typeof RENAMING)['uri' | 'name']) =>
    servers.toSorted((a, b) => (qualify(a.slug, '') < qualify(b.slug, '') ? -1 : 1));
  return { name: sorted(RENAMING.name), uri: sorted(RENAMING.uri) };
});

function* offeringsOf({ snapshot, gateway }: Admitted, kind: ListedKind) {
  for (const selection of inListOrder(gateway)[KINDS[kind].calledBy]) {
    const served = snapshot.catalog.get(selection.serverId);
    if (served) yield offeringOf(gateway, selection, served, kind);
  }
}

/** An offering less the tools that `isKeptFrom` a client, by whether that client has Apps. */
const narrowings = memoized((_: Offering) => new Map<boolean, Offering>());

function narrowed(offering: Offering, gateway: Gateway, hasApps: boolean): Offering {
  const { offers, isServed } = offering;
  const known = narrowings(offering).get(hasApps);
  if (known) return known;
  const isListed = isServed.map((byte, at) => {
    const capability = byte ? offers.listed[at]?.capability : undefined;
    return Number(capability && !isKeptFrom(gateway, hasApps, capability)) || 0;
  });
  const result = { offers, isServed: isListed };
  narrowings(offering).set(hasApps, result);
  return result;
}

/** The cache keys of a gateway's first pages, which spare most lists all other work. */
const firstPagesOf = memoized((_: Snapshot['catalog']) =>
  memoized((_: Gateway) => new Map<string, string | undefined>()),
);

/** Answers a request for a list, or says why not. Unless it is cached, it is prepared in turns. */
export function answerList(
  exchange: Exchange,
  kind: ListedKind,
  admission: Admission,
): Refused | undefined | Promise<Refused | undefined> {
  const { outlet, caller, era, id, params } = exchange;
  const hasApps = abilitiesOf(exchange).apps;
  const given = params.get('cursor') ?? 'null';
  const cursor = given === 'null' ? '' : stringOf(given);
  const after = cursor === undefined ? undefined : readCursor(kind, cursor);
  if (after === undefined) return invalidParams('cursor is not one that this list gave.');
  const firstPages = after ? undefined : firstPagesOf(caller.snapshot.catalog)(caller.gateway);
  const cached = cachedPage(firstPages?.get(kind + era + hasApps));
  if (cached) {
    outlet.respondWithBytes(id, [cached]);
    return undefined;
  }

  return prepare(exchange, kind, after, hasApps).then((prepared) => {
    firstPages?.set(kind + era + hasApps, prepared.key);
    // A withdrawal, or a loss of access, holds for a list that was waiting when it was made.
    const now = admission.readmit(caller, true);
    if (isRefused(now)) return now;
    const isSame =
      now.snapshot.catalog === caller.snapshot.catalog && now.gateway === caller.gateway;
    const offerings = () =>
      Array.from(offeringsOf(now, kind), (each) => narrowed(each, now.gateway, hasApps));
    outlet.respondWithBytes(id, bytesOf(isSame ? prepared : pageOf(offerings(), kind, era, after)));
    return undefined;
  });
}

/** Works out a page and serialises its blocks. The promise resolves within a turn. */
async function prepare(
  { caller, era }: Exchange,
  kind: ListedKind,
  after: string,
  hasApps: boolean,
) {
  const { id: owner } = caller.principal;
  const offerings = [];
  if (isTurnOver()) await nextTurn(owner);
  for (const offering of offeringsOf(caller, kind)) {
    // Each tool's verdict is kept, so the work can be spread over turns ahead of the narrowing.
    for (const { capability } of narrowings(offering).has(hasApps) ? [] : offering.offers.listed) {
      isKeptFrom(caller.gateway, hasApps, capability);
      if (isTurnOver()) await nextTurn(owner);
    }
    offerings.push(narrowed(offering, caller.gateway, hasApps));
    if (isTurnOver()) await nextTurn(owner);
  }
  const page = pageOf(offerings, kind, era, after);
  if (page.key === undefined) await nextTurn(owner, page.characters / CHARACTERS_PER_WEIGHT);
  for (const { block } of page.runs) {
    if (isTurnOver()) await nextTurn(owner);
    serialise(block);
  }
  return page;
}
