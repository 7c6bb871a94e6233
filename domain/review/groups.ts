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

/** A set of changes, as the latest of them and the set before it. */
interface Touched<Change> {
  readonly change: Change;
  readonly earlier: Touched<Change> | undefined;
}

function listOf<Change>(latest: Touched<Change>) {
  const changes: Change[] = [];
  for (let at: typeof latest.earlier = latest; at; at = at.earlier) changes.push(at.change);
  return changes.reverse();
}

/**
 * Gives each distinct edit once. Edits that touch exactly the same capabilities share a group,
 * since accepting only some of them could approve nothing. Those that are accepted stay apart
 * from the rest, so that nobody is asked about them again.
 */
export function createGrouping<Change extends Edited>() {
  const known = new Map<string, { readonly edit: EditMark; by: Touched<Change> }>();
  return {
    add(change: Change) {
      // Edits that have shared a set so far, and are in this change too, share the next.
      const sets = () => new Map<Touched<Change> | undefined, Touched<Change>>();
      const [ofOpen, ofAccepted] = [sets(), sets()];
      const accepted = new Set(change.capability?.accepted?.flatMap(({ edits }) => edits));
      for (const edit of change.edits) {
        const next = accepted.has(edit.id) ? ofAccepted : ofOpen;
        const earlier = known.get(edit.id)?.by;
        const by = next.get(earlier) ?? { change, earlier };
        next.set(earlier, by);
        known.set(edit.id, { edit, by });
      }
    },

    /** There can be 200,000 groups, so they are made one at a time. */
    *groups(): Generator<Group<Change>> {
      const alike = new Map<Touched<Change>, EditMark[]>();
      for (const { edit, by } of known.values()) {
        if (!alike.get(by)?.push(edit)) alike.set(by, [edit]);
      }
      for (const [by, edits] of alike) {
        const id = shortHash(edits.map((edit) => edit.id).join());
        yield { id, risk: riskOf(edits), edits, changes: listOf(by) };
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
