import type { ChangesPage, Edit, Finding, PendingCapability, Risk } from '../api.js';
import { keyOf } from '../ui/capability.js';

/** One decision: a group of edits with the capabilities that share it, or one whole capability. */
export interface Item {
  readonly id: string;
  readonly risk: Risk;
  readonly edits: readonly Edit[];
  readonly findings: readonly Finding[];
  readonly capabilities: readonly PendingCapability[];
  /** Only an item that is a whole capability has this. */
  readonly whole?: { readonly definition: unknown; readonly findingCount: number };
}

export const itemOfChange = (change: ChangesPage['items'][number]): Item => ({
  ...change,
  id: keyOf(change),
  capabilities: [change],
  whole: change,
});

/** What has become of a review since the revision that it shows. Capabilities are by `keyOf`. */
export interface Progress {
  readonly approved: ReadonlySet<string>;
  /** The note of each capability that was rejected. */
  readonly rejected: ReadonlyMap<string, string>;
  /** The ids of accepted groups. The API keeps no half-finished review, so they are sent again. */
  readonly accepted: ReadonlySet<string>;
}

export type ItemState = 'open' | 'approved' | 'accepted' | 'partly' | 'rejected' | 'outdated';

export const noteOn = (capability: PendingCapability, { rejected }: Progress) =>
  rejected.get(keyOf(capability)) ?? capability.rejectionNote;

/** The capabilities of `items` that are not approved yet, each once. */
export const waitingIn = (items: readonly Item[], { approved }: Progress) =>
  [...new Map(items.flatMap((item) => item.capabilities).map((each) => [keyOf(each), each]))]
    .filter(([key]) => !approved.has(key))
    .map(([, capability]) => capability);

/** `movedOn` holds the capabilities that the server has changed again. */
export function stateOf(item: Item, progress: Progress, movedOn: ReadonlySet<string>): ItemState {
  const waiting = waitingIn([item], progress);
  if (waiting.length === 0) return 'approved';
  if (waiting.some((each) => movedOn.has(keyOf(each)))) return 'outdated';
  if (waiting.every((each) => noteOn(each, progress) !== undefined)) {
    return waiting.length < item.capabilities.length ? 'partly' : 'rejected';
  }
  return progress.accepted.has(item.id) ? 'accepted' : 'open';
}
