import type { Listed } from '../capability/capability.js';
import { inRejectedRelease } from '../release/coverage.js';
import { isUndecided } from '../server/capability-state.js';
import { asSeen } from '../server/changes.js';
import type { ServerEvent } from '../server/events.js';
import { servers, type Registered } from '../server/server.js';

/** This many of the longest names fit one append. */
const APPROVED_AT_ONCE = 100;

/** Says whether a policy approves the change to `change` from the text with the fingerprint `from`. */
export type IsCosmetic = (change: Listed, from: string | undefined) => boolean;

/** Adds to the events of a reading the system's approval of what they leave pending and cosmetic. */
export function withCosmeticApprovals(
  state: Registered,
  events: ServerEvent[],
  isCosmetic: IsCosmetic,
) {
  if (state.server.status !== 'published') return events;
  const wasRejected = inRejectedRelease(state);
  const waiting = [...servers.fold(state, events).capabilities.values()]
    .filter(
      (each) =>
        isUndecided(each) &&
        !each.outdated &&
        !wasRejected(each) &&
        isCosmetic(each, each.approved),
    )
    .map(asSeen);
  const approvals: ServerEvent[] = [];
  while (waiting.length > 0) {
    const data = { capabilities: waiting.splice(0, APPROVED_AT_ONCE), policy: 'cosmetic' } as const;
    approvals.push({ type: 'CapabilitiesApproved', data, bySystem: true });
  }
  // They come before the end of the refresh, at which reviewers are told of what still waits.
  const end = events.findIndex(({ type }) => type === 'RefreshCompleted');
  return events.toSpliced(end < 0 ? events.length : end, 0, ...approvals);
}
