import { createContext, useState } from 'react';
import {
  api,
  hasStatus,
  isTransient,
  queryClient,
  useWholeList,
  type PendingCapability,
  type Server,
} from '../api.js';
import { keyOf } from '../ui/capability.js';
import { capabilityCount } from '../ui/format.js';
import {
  capabilitiesIn,
  progressOf,
  rejectionIn,
  stateOf,
  undecidedIn,
  type Item,
  type Progress,
} from './items.js';

const ACCEPTED = 'Accepted. A capability is approved once all of its edits are.';
const NOT_KEPT = 'During an upgrade no acceptance is kept. Decide by capability until it is done.';

const reviewed = ({ kind, name, fingerprint }: PendingCapability) => ({ kind, name, fingerprint });

/** Looks at the server again after a refusal, which says that the page is out of date. */
export const noticingMoves = <Result>(request: Promise<Result>) =>
  request.catch(async (error: unknown) => {
    if (hasStatus(error, 409)) await queryClient.invalidateQueries();
    throw error;
  });

/** The changes of a review, by capability. */
export const useChanges = ({ id, slug }: Server, at: number, enabled = true) =>
  useWholeList('/servers/{slug}/changes', { slug, at }, { enabled, fixed: id });

/**
 * Decisions on a server as it was at `revision`. Each covers what is undecided in the progress
 * that was `shown`, and resolves to a toast's text.
 */
export function decisionsOn(server: Server, revision: number, progress: Progress) {
  const { slug } = server;

  /** If the answer is lost, the review's progress tells whether the decision was recorded. */
  const decided = (request: Promise<string>, holds: (now: Progress) => boolean) =>
    noticingMoves(request).catch(async (error: unknown) => {
      if (!isTransient(error)) throw error;
      const now = await api.get('/servers/{slug}/changes/progress', { slug, at: revision });
      if (!holds(progressOf(now))) throw error;
      return 'Your decision is recorded.';
    });

  function leftIn(items: readonly Item[], shown: Progress) {
    const left = undecidedIn(items, shown).map(reviewed);
    if (left.length === 0) throw new Error('All of this has been decided meanwhile.');
    return left;
  }

  async function approveOrAccept(items: readonly Item[], shown: Progress) {
    const capabilities = leftIn(items, shown);
    if (items[0]?.whole) {
      await api.post('/servers/{slug}/approvals', { slug, body: { capabilities } });
      return `Approved ${capabilityCount(capabilities.length)}`;
    }
    const seenRejections = capabilitiesIn(items).flatMap(
      (each) => rejectionIn(each, shown)?.id ?? [],
    );
    const body = { revision, groups: items.map(({ id }) => id), seenRejections };
    const answer = await api.post('/servers/{slug}/changes/accept', { slug, body });
    const approved = answer.approved.filter((each) => !shown.approved.has(keyOf(each))).length;
    if (approved > 0) return `Approved ${capabilityCount(approved)}`;
    if (!answer.remembered) throw new Error(NOT_KEPT);
    return ACCEPTED;
  }

  const approve = (items: readonly Item[], shown = progress) =>
    decided(approveOrAccept(items, shown), (now) =>
      items.every((item) => ['approved', 'accepted', 'partly'].includes(stateOf(item, now))),
    );

  async function reject(items: readonly Item[], note: string, shown = progress) {
    const capabilities = leftIn(items, shown);
    const request = api.post('/servers/{slug}/changes/reject', {
      slug,
      body: { capabilities, note },
    });
    return decided(
      request.then(() => `Rejected ${capabilityCount(capabilities.length)}`),
      (now) => capabilities.every((each) => now.rejected.has(keyOf(each))),
    );
  }

  function override(item: Item, shown: Progress) {
    const capabilities = item.capabilities.flatMap((each) => {
      const rejection = rejectionIn(each, shown)?.id;
      return rejection ? { ...reviewed(each), rejection } : [];
    });
    const request = api.post('/servers/{slug}/overrides', { slug, body: { capabilities } });
    return decided(
      request.then(() => `Overrode the rejection of ${capabilityCount(capabilities.length)}`),
      (now) => capabilities.every((each) => now.approved.has(keyOf(each))),
    );
  }

  function undo({ id }: Item) {
    const body = { revision, groups: [id] };
    const request = api.post('/servers/{slug}/changes/undo', { slug, body });
    return decided(
      request.then(() => 'Undone. What is approved stays approved.'),
      (now) => !now.accepted[id],
    );
  }

  return { server, revision, progress, approve, reject, override, undo };
}

export type Decisions = ReturnType<typeof decisionsOn>;

/** Holds the review's decisions for its cards, if the reader may make any. */
export const DecisionsContext = createContext<Decisions | undefined>(undefined);

/**
 * The progress that a dialog opened with, so that what it decides never shifts under the reader.
 * A conflict says that something has changed, so it then takes up the next that differs, which may
 * come later from a replica that is behind.
 */
export function useShown({ progress }: Decisions) {
  const [{ shown, isOutdated }, show] = useState({ shown: progress, isOutdated: false });
  if (isOutdated && progress !== shown) show({ shown: progress, isOutdated: false });
  const asking = <Result>(request: Promise<Result>) =>
    request.catch((error: unknown) => {
      if (hasStatus(error, 409)) show({ shown, isOutdated: true });
      throw error;
    });
  return [shown, asking] as const;
}
