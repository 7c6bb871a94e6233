import { useState } from 'react';
import { api, rereadingOn, type PendingCapability } from '../api.js';
import { keyOf } from '../ui/capability.js';
import { capabilityCount } from '../ui/format.js';
import { waitingIn, type Item, type Progress } from './items.js';

const reviewed = ({ kind, name, fingerprint }: PendingCapability) => ({ kind, name, fingerprint });

/** Looks at the server again after a refusal that says it has moved on. */
export const noticingMoves = <Result>(request: Promise<Result>) =>
  rereadingOn('changed_since_review', request);

const sharesAny = (keys: ReadonlySet<string>) => (item: Item) =>
  item.capabilities.some((each) => keys.has(keyOf(each)));

/** Decisions on a server as it was at `revision`. Each one resolves to a toast's text. */
export function useDecisions(slug: string, revision: number, groups: readonly Item[]) {
  const [progress, setProgress] = useState<Progress>({
    approved: new Set(),
    rejected: new Map(),
    accepted: new Set(),
  });

  async function acceptGroups(items: readonly Item[]) {
    const touched = new Set(waitingIn(items, progress).map(keyOf));
    const earlier = groups.filter(({ id }) => progress.accepted.has(id)).filter(sharesAny(touched));
    const ids = [...earlier, ...items].map(({ id }) => id);
    const body = { revision, groups: ids };
    const { approved } = await noticingMoves(
      api.post('/servers/{slug}/changes/accept', { slug, body }),
    );
    return { ids, approved: approved.map(keyOf).filter((key) => touched.has(key)) };
  }

  async function approveCapabilities(items: readonly Item[]) {
    const capabilities = waitingIn(items, progress).map(reviewed);
    await noticingMoves(api.post('/servers/{slug}/approvals', { slug, body: { capabilities } }));
    return { ids: [], approved: capabilities.map(keyOf) };
  }

  async function approve(items: readonly Item[]) {
    const { ids, approved } = await (items[0]?.whole ? approveCapabilities : acceptGroups)(items);
    setProgress((held) => ({
      ...held,
      approved: new Set([...held.approved, ...approved]),
      accepted: new Set([...held.accepted, ...ids]),
    }));
    return approved.length > 0
      ? `Approved ${capabilityCount(approved.length)}`
      : 'Accepted. A capability is approved once all of its edits are.';
  }

  async function reject(items: readonly Item[], note: string) {
    const waiting = waitingIn(items, progress);
    const done: [string, string][] = [];
    try {
      for (const capability of waiting) {
        const body = { ...reviewed(capability), note };
        await noticingMoves(api.post('/servers/{slug}/rejections', { slug, body }));
        done.push([keyOf(capability), note]);
      }
    } finally {
      setProgress((held) => ({ ...held, rejected: new Map([...held.rejected, ...done]) }));
    }
    return `Rejected ${capabilityCount(waiting.length)}`;
  }

  return { progress, approve, reject };
}

export type Decisions = ReturnType<typeof useDecisions>;
