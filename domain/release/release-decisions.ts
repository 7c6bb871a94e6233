import { hash } from 'node:crypto';
import { canonical } from '../canonical.js';
import { capabilityKey, type Listed, type Reading } from '../capability/capability.js';
import { conflict, existing } from '../refusal.js';
import type { IsCosmetic } from '../review/cosmetic.js';
import { isRejectedText } from '../server/capability-state.js';
import { requirePublished } from '../server/changes.js';
import { releaseRejectionId } from '../server/digest.js';
import type { Mark, ServerEvent } from '../server/events.js';
import { knownAs, type Registered } from '../server/server.js';
import { coverageAt, inRejectedRelease, listsExactly, releasesAt, seen } from './coverage.js';
import { isOpen, lapseOf, markKey, releaseAt, type Release } from './release.js';

/** How many releases may be undeployed at once, and how many may be open in all. */
const MAX_RELEASES = { undeployed: 20, open: 100 } as const;
const MAX_NAMED = 10;

type Named = Pick<Release, 'id' | 'label'>;

export interface Submitted extends Named, Pick<Reading, 'skipped' | 'warnings'> {
  /** Only a URL that the server does not have. */
  readonly url: string | undefined;
  readonly definitions: readonly Listed[];
  readonly isCosmetic: IsCosmetic;
}

const marksOf = (listed: readonly Mark[]) =>
  listed
    .map(({ kind, fingerprint }) => ({ kind, fingerprint }))
    .sort((a, b) => (markKey(a) < markKey(b) ? -1 : 1));

const ended = (
  { id, label }: Named,
  outcome: 'finished' | 'withdrawn' | 'superseded',
): ServerEvent => ({
  type: 'ReleaseEnded',
  data: { id, label, outcome },
});

const wrongStatus = ({ label, status }: Release, wanted: string) =>
  conflict(
    'release_closed',
    `The release "${label}" is ${status.replace('_', ' ')}, and must be ${wanted}.`,
  );

/** Names all that approving a release approves. */
export const releaseDigest = (
  { server }: Registered,
  { url, definitions }: Pick<Submitted, 'url' | 'definitions'>,
) =>
  hash(
    'sha256',
    canonical({ serverId: server.id, url, definitions: marksOf(definitions).map(markKey) }),
  );

/** The release with that content, unless it has ended. A rejected one stays, so that it is not asked anew. */
export const releaseWith = (state: Registered, digest: string, now: number) =>
  releasesAt(state, now).find(
    (release) => release.digest === digest && (isOpen(release) || release.status === 'rejected'),
  );

/** Those of `definitions` that would not be approved if the server listed them at `now`. */
export function unapprovedOf(state: Registered, definitions: readonly Listed[], now: number) {
  const covered = coverageAt(state, now);
  return definitions.filter(
    (found) =>
      state.capabilities.get(capabilityKey(found))?.approved !== found.fingerprint &&
      !covered(found),
  );
}

/** Approves all of a release that is not rejected, and sees it at once if it is deployed already. */
function approval(
  state: Registered,
  release: Named & Pick<Release, 'url' | 'digest' | 'definitions' | 'rollback'>,
  how: { overrides?: string | undefined; policy?: 'cosmetic' | 'nothing_new' },
): ServerEvent[] {
  const { id, label, digest } = release;
  const listed = [...state.capabilities.values()];
  const keys = (
    marks: (capability: (typeof listed)[number]) => (string | undefined)[],
    among = listed,
  ) => new Set(among.flatMap((each) => marks(each).map((text) => `${each.kind}:${text}`)));
  const approved = keys((each) => [each.approved]);
  const rejected = keys(
    ({ rejections = [] }) => rejections.map(({ fingerprint }) => fingerprint),
    [...listed, ...state.rejectedAndGone.values()],
  );
  const leftOut = release.definitions.filter((mark) => rejected.has(markKey(mark)));
  const definitions = release.definitions.filter(
    (mark) => !approved.has(markKey(mark)) && !rejected.has(markKey(mark)),
  );
  const data = { id, label, digest, definitions, leftOut, ...how };
  const fresh = new Set(definitions.map(markKey));
  const isDeployed =
    listsExactly(state, release, listed) || listed.some((each) => fresh.has(markKey(each)));
  const events = [
    { type: 'ReleaseApproved', data } as const,
    ...(isDeployed && !release.rollback ? [seen(state, release)] : []),
  ];
  return how.policy ? events.map((event) => ({ ...event, bySystem: true })) : events;
}

function requireRoom(open: readonly Release[]) {
  const undeployed = open.filter(({ status }) => status !== 'rolling_out');
  if (undeployed.length < MAX_RELEASES.undeployed && open.length < MAX_RELEASES.open) return;
  const limits = `${MAX_RELEASES.undeployed} releases that are not deployed, and ${MAX_RELEASES.open} open ones in all`;
  throw conflict('limit_reached', `A server may have ${limits}. Withdraw or finish one first.`);
}

/** Records a release, in place of a pending one with its label. One that needs no reviewer is approved. */
export function submitRelease(state: Registered, submitted: Submitted, now: number): ServerEvent[] {
  const { server, capabilities } = state;
  const { id, label, url, skipped: skips, warnings } = submitted;
  const digest = releaseDigest(state, submitted);
  const open = releasesAt(state, now).filter(isOpen);
  const replaced = open.filter(
    (each) => each.label === label && each.status === 'pending' && each.digest !== digest,
  );
  const replacing = replaced.map((each) => ended(each, 'superseded'));
  if (releaseWith(state, digest, now)) return replacing;
  requireRoom(open.filter((each) => !replaced.includes(each)));

  const approvedOf = (found: Listed) => capabilities.get(capabilityKey(found))?.approved;
  const changes = submitted.definitions.filter((found) => approvedOf(found) !== found.fingerprint);
  const wasRejected = inRejectedRelease(state);
  const needsNobody =
    server.status === 'published' &&
    url === undefined &&
    changes.every(
      (change) =>
        submitted.isCosmetic(change, approvedOf(change)) &&
        !wasRejected(change) &&
        !isRejectedText(knownAs(state, change), change.fingerprint),
    );
  const named = changes.slice(0, MAX_NAMED).map((change) => ({
    kind: change.kind,
    name: change.name,
    status: approvedOf(change) ? ('changed' as const) : ('new' as const),
  }));
  const waiting = needsNobody ? undefined : { count: changes.length, capabilities: named };
  const release = { id, label, url, digest, definitions: marksOf(submitted.definitions) };
  return [
    ...replacing,
    { type: 'ReleaseSubmitted', data: { ...release, skips, warnings, waiting } },
    ...(needsNobody
      ? approval(state, release, { policy: changes.length > 0 ? 'cosmetic' : 'nothing_new' })
      : []),
  ];
}

/** Decisions forget a release once it has ended. */
function releaseNamed({ releases }: Registered, id: string, now: number) {
  const release = releases.get(id);
  return releaseAt(existing(release, 'open release'), now);
}

/** Approves exactly the release that was reviewed. A rejected one only if `overrides` names its rejection. */
export function approveRelease(
  state: Registered,
  id: string,
  { digest, overrides }: { readonly digest: string; readonly overrides?: string | undefined },
  now: number,
): ServerEvent[] {
  const release = releaseNamed(state, id, now);
  if (digest !== release.digest) {
    throw conflict(
      'changed_since_review',
      'That is not the digest of this release, so nothing was approved. Review it again.',
    );
  }
  if (release.status === 'approved' || release.status === 'rolling_out') return [];
  requirePublished(state.server);
  const { rejection } = release;
  if (rejection === undefined && release.status !== 'pending')
    throw wrongStatus(release, 'pending');
  if (rejection && overrides !== releaseRejectionId(id, rejection)) {
    const message = `A reviewer rejected this release: "${rejection.note}". It is approved only by overriding that rejection.`;
    throw conflict('change_rejected', message, {
      rejection: { ...rejection, id: releaseRejectionId(id, rejection) },
    });
  }
  return approval(state, release, { overrides: rejection && overrides });
}

/** What the server lists of it already stays as it is, and may still be rolled back. */
export function rejectRelease(
  state: Registered,
  id: string,
  note: string,
  now: number,
): ServerEvent[] {
  const release = releaseNamed(state, id, now);
  if (release.rejection?.note === note) return [];
  if (!isOpen(release) && !release.rejection) throw wrongStatus(release, 'open');
  return [{ type: 'ReleaseRejected', data: { id, label: release.label, note } }];
}

export function withdrawRelease(state: Registered, id: string, now: number): ServerEvent[] {
  const release = releaseNamed(state, id, now);
  if (release.status === 'withdrawn') return [];
  if (!isOpen(release)) throw wrongStatus(release, 'open');
  return [ended(release, 'withdrawn')];
}

/** Closes the rollback window. What is listed at that moment stays approved, and nothing else. */
export function finishRelease(state: Registered, id: string, now: number): ServerEvent[] {
  const release = releaseNamed(state, id, now);
  if (release.rollback) return [ended(release, 'finished')];
  if (release.seenAt) return [];
  throw conflict(
    'release_not_seen',
    `The server has not listed the release "${release.label}" yet. Withdraw it instead.`,
  );
}

export const endLapsed = ({ releases }: Registered, now: number): ServerEvent[] =>
  [...releases.values()].flatMap((release) => lapseOf(release, now) ?? []);
