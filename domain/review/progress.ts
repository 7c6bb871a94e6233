// What has become of a review since the revision that it shows, and the decisions on its edits.
import { capabilityKey } from '../capability/capability.js';
import { isRejected, rejectionOf, type Acceptance } from '../server/capability-state.js';
import {
  alreadyApproved,
  approveChanges,
  refuseRejected,
  requirePublished,
} from '../server/changes.js';
import { rejectionId } from '../server/digest.js';
import type { ServerEvent } from '../server/events.js';
import { movedOn } from '../server/publishing.js';
import type { Listing, Server } from '../server/server.js';
import type { PendingChange } from './changes.js';
import type { Rating } from './comparison.js';
import { editsByChange, type Group } from './groups.js';

export type RatedChange = PendingChange & Rating;

export const STANDINGS = ['open', 'approved', 'rejected', 'outdated'] as const;

export interface Review {
  /** The server as the reviewer saw it. */
  readonly seen: Server;
  readonly now: Listing;
  /** An acceptance counts only while whoever gave it may approve the server's changes. */
  readonly mayApprove: (person: string) => boolean;
}

export const capabilityNow = ({ now }: Review, change: PendingChange) =>
  now.capabilities.get(capabilityKey(change));

const hasMoved = ({ seen, now }: Review) => seen.endpoint !== now.server.endpoint;

export function standingOf(review: Review, change: PendingChange): (typeof STANDINGS)[number] {
  const capability = capabilityNow(review, change);
  if (capability?.approved === change.to) return 'approved';
  if (capability?.fingerprint !== change.to) return 'outdated';
  if (isRejected(capability)) return 'rejected';
  return hasMoved(review) ? 'outdated' : 'open';
}

/** The acceptances that count towards a change, by the id of the edit. */
function acceptedIn(review: Review, change: PendingChange): ReadonlyMap<string, Acceptance> {
  const { approved, accepted = [] } = capabilityNow(review, change) ?? {};
  const holds = approved === change.from && standingOf(review, change) === 'open';
  const counted = holds ? accepted.filter(({ by }) => review.mayApprove(by)) : [];
  return new Map(counted.flatMap((each) => each.edits.map((id) => [id, each] as const)));
}

/**
 * The groups that need no further decision, each with its acceptance. If the server drops the last
 * edit that was not accepted, the others are open again, since only a person approves.
 */
export function acceptedGroups(review: Review, groups: readonly Group<RatedChange>[]) {
  const kept = new Map<RatedChange, ReadonlyMap<string, Acceptance>>();
  for (const change of new Set(groups.flatMap(({ changes }) => changes))) {
    if (standingOf(review, change) !== 'open') continue;
    const accepted = acceptedIn(review, change);
    kept.set(change, change.edits.every(({ id }) => accepted.has(id)) ? new Map() : accepted);
  }
  const found = new Map<string, Acceptance>();
  for (const { id, edits, changes } of groups) {
    const all = changes.flatMap((change) => {
      const accepted = kept.get(change);
      return accepted ? edits.map((edit) => accepted.get(edit.id)) : [];
    });
    if (all[0] && all.every(Boolean)) found.set(id, all[0]);
  }
  return found;
}

export const reviewedAs = ({ kind, name, to }: PendingChange) => ({ kind, name, fingerprint: to });

export interface Reviewer {
  readonly person: string;
  /** The ids of the rejections since the review's revision that they have been shown. */
  readonly seenRejections: readonly string[];
}

/** A reviewer knows of their own rejection too, unless it is all that they now ask to approve. */
function refuseUnseenRejections(review: Review, touched: PendingChange[], reviewer: Reviewer) {
  const shown = new Set(reviewer.seenRejections);
  const since = touched.flatMap((change) => {
    const capability = capabilityNow(review, change);
    const rejection = capability && rejectionOf(capability);
    const isNews =
      rejection && !isRejected(change.capability) && !shown.has(rejectionId(rejection));
    return isNews ? { capability, isOwn: rejection.by === reviewer.person } : [];
  });
  const unseen = since.filter(({ isOwn }) => !isOwn || since.length === touched.length);
  refuseRejected(unseen.map(({ capability }) => capability));
}

/** Where accepting `groups` leaves each change that they touch. */
export function outcomeOf(review: Review, groups: readonly Group<RatedChange>[]) {
  return Array.from(editsByChange(groups), ([change, given]) => {
    const standing = standingOf(review, change);
    const earlier = acceptedIn(review, change);
    const isWhole = change.edits.every(({ id }) => given.has(id) || earlier.has(id));
    const isLeftOut = standing === 'rejected' || isRejected(change.capability);
    const waits = isLeftOut ? ('rejected' as const) : !isWhole && ('other_edits' as const);
    const edits = standing === 'open' ? [...given].filter((id) => !earlier.has(id)) : [];
    return { change, edits, waits: standing !== 'approved' && waits };
  });
}

const editEvent = (
  type: 'EditsAccepted' | 'AcceptanceUndone',
  touched: readonly { change: PendingChange; edits: readonly string[] }[],
): ServerEvent[] => {
  const capabilities = touched
    .filter(({ edits }) => edits.length > 0)
    .map(({ change, edits }) => ({ ...reviewedAs(change), edits }));
  return capabilities.length > 0 ? [{ type, data: { capabilities } }] : [];
};

/**
 * Approves each change whose last edits these are, by the fingerprint that was seen, and remembers
 * the edits for the others. A change that the reviewer knows to be rejected is left out.
 */
export function acceptGroups(
  review: Review,
  groups: readonly Group<RatedChange>[],
  reviewer: Reviewer,
): ServerEvent[] {
  requirePublished(review.now.server);
  if (hasMoved(review)) throw movedOn('its URL');
  const outcome = outcomeOf(review, groups);
  refuseUnseenRejections(
    review,
    outcome.map(({ change }) => change),
    reviewer,
  );
  const whole = outcome.filter(({ waits }) => !waits).map(({ change }) => reviewedAs(change));
  const partly = outcome.filter(({ waits }) => waits === 'other_edits');
  return [...approveChanges(review.now, whole), ...editEvent('EditsAccepted', partly)];
}

/** Takes back the acceptance of `groups`, whoever gave it, where it has approved nothing yet. */
export function undoGroups(review: Review, groups: readonly Group<RatedChange>[]): ServerEvent[] {
  const touched = Array.from(editsByChange(groups), ([change, given]) => {
    const { accepted = [] } = capabilityNow(review, change) ?? {};
    return { change, edits: accepted.flatMap(({ edits }) => edits.filter((id) => given.has(id))) };
  });
  const events = editEvent('AcceptanceUndone', touched);
  const approved = touched.filter(({ change }) => standingOf(review, change) === 'approved');
  if (events.length > 0 || approved.length === 0) return events;
  const refs = approved.map(({ change }) => reviewedAs(change));
  throw alreadyApproved(refs, 'An approval cannot be undone.');
}
