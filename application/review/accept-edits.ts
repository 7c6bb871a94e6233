import type { Asker } from '../../domain/access/access.js';
import { isReviewedByTeam, permissionToApprove } from '../../domain/access/permissions.js';
import { forTeam } from '../../domain/review/team-review.js';
import { conflict } from '../../domain/refusal.js';
import type { Group } from '../../domain/review/groups.js';
import {
  acceptGroups,
  outcomeOf,
  reviewedAs,
  undoGroups,
  type RatedChange,
  type Review,
} from '../../domain/review/progress.js';
import { mayDecide } from '../../domain/review/reviewers.js';
import type { Registered, Server, ServerRef } from '../../domain/server/server.js';
import { asApprover, decideAsApprover } from '../servers/server-commands.js';
import { useCase, type Asked } from '../use-case.js';

/** The server and the groups of edits, as the reviewer was shown them. */
type Shown = (
  server: ServerRef,
) => Promise<{ server: Server; groups: readonly Group<RatedChange>[] }>;

export const reviewOf = (asker: Asker, seen: Server, now: Review['now']): Review => ({
  seen,
  now,
  mayApprove: mayDecide(asker, now.server, permissionToApprove(asker.access, seen)),
});

async function groupsNamed(asked: Asked & Registered, shown: Shown, ids: readonly string[]) {
  const seen = await shown(asked.server);
  const access = await asked.reauthorise();
  const wanted = new Set(ids);
  const groups = seen.groups.filter(({ id }) => wanted.has(id));
  if (groups.length < wanted.size) {
    throw conflict(
      'changed_since_review',
      'Not all of those groups are pending at that revision, so nothing was decided. Review it again.',
    );
  }
  const review = (now: Registered) => reviewOf({ ...asked.asker, access }, seen.server, now);
  return { groups, review };
}

export const acceptEdits = useCase(
  asApprover,
  async (asked, shown: Shown, ids: readonly string[], seenRejections: readonly string[] = []) => {
    const { services, asker } = asked;
    // Replicas of the first release would halt at an acceptance, so none is kept beside them.
    const remembered = !(await services.isBesideFirstRelease());
    const { groups, review } = await groupsNamed(asked, shown, ids);
    const { before, after } = await decideAsApprover(asked, (state) =>
      acceptGroups(review(state), groups, { person: asker.actor, seenRejections }).filter(
        ({ type }) => remembered || type !== 'EditsAccepted',
      ),
    );
    const outcome = outcomeOf(
      review(isReviewedByTeam(asker.access, before.server) ? forTeam(before) : before),
      groups,
    );
    const approved = outcome.flatMap(({ change, waits }) => (waits ? [] : reviewedAs(change)));
    const waiting = outcome.flatMap(({ change: { kind, name }, waits: reason }) =>
      reason ? { kind, name, reason } : [],
    );
    return { after, approved, waiting, remembered };
  },
);

export const undoAcceptance = useCase(
  asApprover,
  async (asked, shown: Shown, ids: readonly string[]) => {
    const { groups, review } = await groupsNamed(asked, shown, ids);
    const { after, events } = await decideAsApprover(asked, (state) =>
      undoGroups(review(state), groups),
    );
    const undone = events.flatMap(({ type, data }) =>
      type === 'AcceptanceUndone' ? data.capabilities : [],
    );
    return { after, undone };
  },
);
