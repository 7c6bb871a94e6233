import type {
  ChangesPage,
  Edit,
  Finding,
  PendingCapability,
  Rejection,
  ReviewProgress,
  Risk,
} from '../api.js';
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

/** What the API says has become of a review since its revision. Capabilities are by `keyOf`. */
export interface Progress {
  readonly approved: ReadonlySet<string>;
  readonly rejected: ReadonlyMap<string, Rejection>;
  /** Those that the server has changed again. */
  readonly outdated: ReadonlySet<string>;
  /** By the id of the group. */
  readonly accepted: ReviewProgress['accepted'];
}

export function progressOf({
  capabilities,
  accepted,
}: Pick<ReviewProgress, 'capabilities' | 'accepted'>): Progress {
  const keys = (wanted: string) =>
    new Set(capabilities.filter(({ standing }) => standing === wanted).map(keyOf));
  const rejected = new Map(
    capabilities.flatMap((each) => (each.rejection ? [[keyOf(each), each.rejection]] : [])),
  );
  return { approved: keys('approved'), outdated: keys('outdated'), rejected, accepted };
}

export type ItemState = 'open' | 'approved' | 'accepted' | 'partly' | 'rejected' | 'outdated';

export const rejectionIn = (capability: PendingCapability, { rejected }: Progress) =>
  rejected.get(keyOf(capability));

/** The capabilities of `items`, each once. */
export const capabilitiesIn = (items: readonly Item[]) => [
  ...new Map(
    items.flatMap((item) => item.capabilities).map((each) => [keyOf(each), each]),
  ).values(),
];

/** The capabilities of `items` that are neither approved nor rejected. */
export const undecidedIn = (items: readonly Item[], { approved, rejected }: Progress) =>
  capabilitiesIn(items).filter((each) => !approved.has(keyOf(each)) && !rejected.has(keyOf(each)));

export function stateOf(item: Item, progress: Progress): ItemState {
  const undecided = undecidedIn([item], progress);
  if (undecided.some((each) => progress.outdated.has(keyOf(each)))) return 'outdated';
  if (undecided.length > 0) return progress.accepted[item.id] ? 'accepted' : 'open';
  const rejected = item.capabilities.filter((each) => rejectionIn(each, progress)).length;
  if (rejected === 0) return 'approved';
  return rejected < item.capabilities.length ? 'partly' : 'rejected';
}
