import type { Asker } from '../../domain/access/access.js';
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
import { decideOnServer, onServer } from '../servers/server-commands.js';
import { useCase, type Asked } from '../use-case.js';

/** The server and the groups of edits, as the reviewer was shown them. */
type Shown = (
  server: ServerRef,
) => Promise<{ server: Server; groups: readonly Group<RatedChange>[] }>;

export const reviewOf = (asker: Asker, seen: Server, now: Registered): Review => ({
  seen,
  now,
  mayApprove: mayDecide(asker, now.server, 'approve_changes'),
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
  onServer('approve_changes'),
  async (asked, shown: Shown, ids: readonly string[], seenRejections: readonly string[] = []) => {
    const { services, asker, server } = asked;
    // Replicas of the first release would halt at an acceptance, so none is kept beside them.
    const remembered = !(await services.isBesideFirstRelease());
    const { groups, review } = await groupsNamed(asked, shown, ids);
    const { before, after } = await decideOnServer(services, asker, server, (state) =>
      acceptGroups(review(state), groups, { person: asker.actor, seenRejections }).filter(
        ({ type }) => remembered || type !== 'EditsAccepted',
      ),
    );
    const outcome = outcomeOf(review(before), groups);
    const approved = outcome.flatMap(({ change, waits }) => (waits ? [] : reviewedAs(change)));
    const waiting = outcome.flatMap(({ change: { kind, name }, waits: reason }) =>
      reason ? { kind, name, reason } : [],
    );
    return { after, approved, waiting, remembered };
  },
);

export const undoAcceptance = useCase(
  onServer('approve_changes'),
  async (asked, shown: Shown, ids: readonly string[]) => {
    const { services, asker, server } = asked;
    const { groups, review } = await groupsNamed(asked, shown, ids);
    const { after, events } = await decideOnServer(services, asker, server, (state) =>
      undoGroups(review(state), groups),
    );
    const undone = events.flatMap(({ type, data }) =>
      type === 'AcceptanceUndone' ? data.capabilities : [],
    );
    return { after, undone };
  },
);
