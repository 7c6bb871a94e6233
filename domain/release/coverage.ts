// What approved releases mean for a reading, and for a move to another URL.
import type { Listed } from '../capability/capability.js';
import { isRejectedText } from '../server/capability-state.js';
import type { Mark, ServerEvent } from '../server/events.js';
import { knownAs, type Registered } from '../server/server.js';
import { markKey, releaseAt, type Release } from './release.js';

export const releasesAt = ({ releases }: Registered, now: number) =>
  Array.from(releases.values(), (release) => releaseAt(release, now));

const isApproved = ({ status }: Release) => status === 'approved' || status === 'rolling_out';

/** Gives, for a definition, the id of a release under which it is approved at `now`. */
export function coverageAt(state: Registered, now: number) {
  const covering = new Map<string, string>();
  const releases = releasesAt(state, now);
  // What only a rejected release had approved comes back only if a person approves it again.
  const revoked = new Set(
    releases.flatMap(({ rejection, approval }) =>
      rejection && approval ? approval.definitions.map(markKey) : [],
    ),
  );
  for (const { id, rollback } of releases) {
    for (const key of rollback?.definitions.map(markKey) ?? [])
      if (!revoked.has(key)) covering.set(key, id);
  }
  for (const { id, definitions, approval } of releases.filter(isApproved)) {
    const leftOut = new Set(approval?.leftOut.map(markKey));
    for (const key of definitions.map(markKey)) {
      if (!leftOut.has(key) && !(approval?.policy && revoked.has(key))) covering.set(key, id);
    }
  }
  return (found: Listed) =>
    isRejectedText(knownAs(state, found), found.fingerprint)
      ? undefined
      : covering.get(markKey(found));
}

/** Says whether a rejected release holds a text, which no policy may then approve. */
export function inRejectedRelease({ releases }: Registered) {
  const keys = new Set(
    [...releases.values()].flatMap(({ rejection, definitions }) =>
      rejection ? definitions.map(markKey) : [],
    ),
  );
  return (mark: Mark) => keys.has(markKey(mark));
}

export type Coverage = ReturnType<typeof coverageAt>;

/** Opens a release's rollback window for all that is approved in `state`, and is not in it. */
export function seen(
  { server, capabilities }: Registered,
  release: Pick<Release, 'id' | 'label' | 'url' | 'definitions'>,
): ServerEvent {
  const { id, label, definitions } = release;
  const own = new Set(definitions.map(markKey));
  const earlier = [...capabilities.values()]
    .flatMap(({ kind, approved }): Mark[] => (approved ? [{ kind, fingerprint: approved }] : []))
    .filter((mark) => !own.has(markKey(mark)));
  // Only a published server's URL has been reviewed.
  const earlierUrl = server.status === 'published' ? server.url : (release.url ?? server.url);
  return { type: 'ReleaseSeen', data: { id, label, earlier, earlierUrl } };
}

/** Whether the server, where it is now, lists exactly that release. */
export function listsExactly(
  { server }: Registered,
  release: Pick<Release, 'url' | 'definitions'>,
  listed: readonly Mark[],
) {
  const own = new Set(release.definitions.map(markKey));
  const isThere = (release.url ?? server.url) === server.url;
  return isThere && own.size === listed.length && listed.every((mark) => own.has(markKey(mark)));
}

/**
 * The releases that a reading sees for the first time. One that is `listed` exactly is seen alone,
 * since a later release may share its new texts. Otherwise any is whose new text has `arrived`.
 */
export function firstSeen(
  state: Registered,
  now: number,
  arrived: readonly Mark[],
  listed?: readonly Mark[],
) {
  const approved = releasesAt(state, now).filter(isApproved);
  const exact = approved.filter((release) => listed && listsExactly(state, release, listed));
  const keys = new Set(arrived.map(markKey));
  const hasArrived = ({ approval }: Release) =>
    approval?.definitions.some((mark) => keys.has(markKey(mark)));
  return (exact.length > 0 ? exact : approved.filter(hasArrived))
    .filter(({ status }) => status === 'approved')
    .map((release) => seen(state, release));
}

/** The events of a move to `url` that needs no review: to a release's URL, or back from it. */
export function approvedMove(
  state: Registered,
  url: string,
  now: number,
): ServerEvent[] | undefined {
  const releases = releasesAt(state, now);
  const naming = releases.filter((release) => isApproved(release) && release.url === url);
  const isBack = releases.some(
    (release) => release.url !== undefined && release.rollback?.url === url,
  );
  if (naming.length === 0 && !isBack) return undefined;
  return naming
    .filter(({ status }) => status === 'approved')
    .map((release) => seen(state, release));
}
