import { capabilityKey, type CapabilityRef } from '../../domain/capability/capability.js';
import { conflict } from '../../domain/refusal.js';
import { type PendingChange } from '../../domain/review/changes.js';
import type { Rating } from '../../domain/review/comparison.js';
import { coveredBy, type Group } from '../../domain/review/groups.js';
import { rejectionOf } from '../../domain/server/capability-state.js';
import { approveChanges } from '../../domain/server/publishing.js';
import type { Registered, ServerRef } from '../../domain/server/server.js';
import { decideOnServer, onServer } from '../servers/server-commands.js';
import { useCase } from '../use-case.js';

/** The groups of edits that the reviewer was shown. */
type GroupsSeen = (server: ServerRef) => Promise<readonly Group<PendingChange & Rating>[]>;

function isRejected({ capabilities }: Registered, ref: CapabilityRef) {
  const capability = capabilities.get(capabilityKey(ref));
  return capability !== undefined && rejectionOf(capability) !== undefined;
}

/**
 * Approves the changes whose edits are all in the groups named, by the fingerprints that were
 * seen, or none of them. A change that a reviewer rejected is never approved in passing.
 */
export const acceptEdits = useCase(
  onServer('approve_changes'),
  async (
    { services, asker, server, reauthorise },
    groupsSeen: GroupsSeen,
    groupIds: readonly string[],
  ) => {
    const seen = await groupsSeen(server);
    await reauthorise();
    const wanted = new Set(groupIds);
    const accepted = seen.filter(({ id }) => wanted.has(id));
    if (accepted.length < wanted.size) {
      throw conflict(
        'changed_since_review',
        'Not all of those groups are pending at that revision, so nothing was approved. Review it again.',
      );
    }
    const { whole, partly } = coveredBy(accepted);
    const reviewed = whole.map(({ kind, name, to }) => ({ kind, name, fingerprint: to }));
    const approvable = (state: Registered) => reviewed.filter((ref) => !isRejected(state, ref));
    const { before, after } = await decideOnServer(services, asker, server, (state) =>
      approveChanges(state, approvable(state)),
    );
    const held = (reason: 'other_edits' | 'rejected') => (ref: CapabilityRef) => ({
      kind: ref.kind,
      name: ref.name,
      reason,
    });
    const rejected = whole.filter((ref) => isRejected(before, ref));
    const waiting = [...rejected.map(held('rejected')), ...partly.map(held('other_edits'))];
    return { after, approved: approvable(before), waiting };
  },
);
