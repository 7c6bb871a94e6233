import type { Capability } from '../server/capability-state.js';
import { shortHash } from './edits.js';
import { riskiest, riskOf, type Risk } from './risk.js';
import type { Edit } from './shapes.js';

/** All that ordering and grouping need to know of an edit. */
type EditMark = Pick<Edit, 'id' | 'risk'>;

interface Edited {
  readonly edits: readonly EditMark[];
  readonly capability?: Pick<Capability, 'accepted'>;
}

/** One decision for a reviewer. */
export interface Group<Change> {
  readonly id: string;
  readonly risk: Risk;
  readonly edits: readonly EditMark[];
  /** Each of these changes has every one of the edits. */
  readonly changes: readonly Change[];
}

/** A set, as its latest member and the set before it. Sets that grew alike are one object. */
interface Chain<Member> {
  readonly latest: Member;
  readonly earlier: Chain<Member> | undefined;
}

function listOf<Member>(chain: Chain<Member>) {
  const members: Member[] = [];
  for (let at: typeof chain.earlier = chain; at; at = at.earlier) members.push(at.latest);
  return members.reverse();
}

/** Sorts keys by the set of members that each has been given, in time linear in what is given. */
function createSorting<Key, Member>() {
  const sets = new Map<Key, Chain<Member>>();
  const sizes = new Map<Chain<Member>, number>();
  function resize(set: Chain<Member>, by: number) {
    const size = (sizes.get(set) ?? 0) + by;
    if (size > 0) sizes.set(set, size);
    else sizes.delete(set);
  }
  return {
    give(latest: Member, keys: readonly Key[]) {
      const grown = new Map<Chain<Member> | undefined, Chain<Member>>();
      for (const key of keys) {
        const earlier = sets.get(key);
        const set = grown.get(earlier) ?? { latest, earlier };
        grown.set(earlier, set);
        sets.set(key, set);
        resize(set, 1);
        if (earlier) resize(earlier, -1);
      }
    },
    distinct: () => sizes.size,
    sorted() {
      const alike = new Map<Chain<Member>, Key[]>();
      for (const [key, set] of sets) if (!alike.get(set)?.push(key)) alike.set(set, [key]);
      return Array.from(alike, ([set, keys]) => ({ keys, members: listOf(set) }));
    },
  };
}

type Share<Change> = Pick<Group<Change>, 'edits' | 'changes'>;

/** Collects the edits that touch exactly the same changes. */
function createShares<Change>() {
  const sorting = createSorting<string, Change>();
  const known = new Map<string, EditMark>();
  return {
    add(change: Change, edits: readonly EditMark[]) {
      for (const edit of edits) known.set(edit.id, edit);
      sorting.give(
        change,
        edits.map(({ id }) => id),
      );
    },
    all: (): Share<Change>[] =>
      sorting.sorted().map(({ keys, members }) => ({
        edits: keys.flatMap((id) => known.get(id) ?? []),
        changes: members,
      })),
  };
}

/**
 * Hands the narrowest shares out to their changes until there are at most `most`. Changes that were
 * handed the same ones stay together, so handing out all leaves at most one for each change.
 */
function atMost<Change>(most: number, shares: readonly Share<Change>[]): Share<Change>[] {
  const kept = new Set(shares);
  const handed = createSorting<Change, Share<Change>>();
  for (const share of shares.toSorted((a, b) => a.changes.length - b.changes.length)) {
    if (kept.size + handed.distinct() <= most) break;
    kept.delete(share);
    handed.give(share, share.changes);
  }
  const merged = handed.sorted().map(({ keys, members }) => ({
    edits: members.flatMap(({ edits }) => edits),
    changes: keys,
  }));
  return [...merged, ...kept];
}

/**
 * Puts each edit of each change in exactly one group. Edits that touch exactly the same
 * capabilities share a group, since accepting only some of them could approve nothing. Open groups
 * never outnumber the changes. Accepted edits stay apart, so that nobody is asked about them again.
 */
export function createGrouping<Change extends Edited>() {
  const [open, accepted] = [createShares<Change>(), createShares<Change>()];
  let changes = 0;
  return {
    add(change: Change) {
      const ids = new Set(change.capability?.accepted?.flatMap(({ edits }) => edits));
      const left = change.edits.filter(({ id }) => !ids.has(id));
      const done = change.edits.filter(({ id }) => ids.has(id));
      changes++;
      // Only a person approves, so a change that has no other edit left is open again.
      open.add(change, left.length > 0 ? left : done);
      if (left.length > 0) accepted.add(change, done);
    },

    /** Hashing the ids takes a while, so the groups are made one at a time. */
    *groups(): Generator<Group<Change>> {
      const taken = new Set<string>();
      for (const share of [...atMost(changes, open.all()), ...accepted.all()]) {
        const hash = shortHash(share.edits.map((edit) => edit.id).join());
        // The same edits can be open in some changes and accepted in others.
        const id = taken.has(hash) ? shortHash(hash) : hash;
        taken.add(id);
        yield { id, risk: riskOf(share.edits), ...share };
      }
    },
  };
}

/** Riskiest first, and then widest. */
export const inReviewOrder = (a: Group<unknown>, b: Group<unknown>) =>
  riskiest(a, b) || b.changes.length - a.changes.length;

/** Each change that `groups` touch, with the ids of those of its edits that are in them. */
export function editsByChange<Change>(groups: readonly Group<Change>[]) {
  const touched = new Map<Change, Set<string>>();
  for (const { edits, changes } of groups) {
    for (const change of changes) {
      const ids = touched.get(change) ?? new Set();
      touched.set(change, ids);
      for (const { id } of edits) ids.add(id);
    }
  }
  return touched;
}
