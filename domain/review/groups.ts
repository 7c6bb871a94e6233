import { shortHash, type Edit } from './edits.js';
import { riskiest, riskOf, type Risk } from './risk.js';

/** All that ordering and grouping need to know of an edit. */
export type EditMark = Pick<Edit, 'id' | 'risk'>;

interface Edited {
  readonly edits: readonly EditMark[];
}

/** One decision for a reviewer. */
export interface Group<Change> {
  readonly id: string;
  readonly risk: Risk;
  readonly edits: readonly EditMark[];
  /** Each has every one of the edits. */
  readonly changes: readonly Change[];
}

/**
 * Each distinct edit once, riskiest and then widest first. Edits that touch exactly the same
 * capabilities share a group, since accepting only some of them could approve nothing.
 */
export function groupEdits<Change extends Edited>(changes: readonly Change[]): Group<Change>[] {
  const touched = new Map<string, { edit: EditMark; by: number[] }>();
  for (const [index, { edits }] of changes.entries()) {
    for (const edit of edits) {
      const known = touched.get(edit.id);
      if (known) known.by.push(index);
      else touched.set(edit.id, { edit, by: [index] });
    }
  }
  const alike = new Map<string, { edits: EditMark[]; by: number[] }>();
  for (const { edit, by } of touched.values()) {
    const key = by.join();
    const known = alike.get(key);
    if (known) known.edits.push(edit);
    else alike.set(key, { edits: [edit], by });
  }
  return Array.from(alike.values(), ({ edits, by }) => ({
    id: shortHash(edits.map(({ id }) => id).join()),
    risk: riskOf(edits),
    edits,
    changes: by.flatMap((index) => changes[index] ?? []),
  })).sort((a, b) => riskiest(a, b) || b.changes.length - a.changes.length);
}

/** The changes that `accepted` touches: those with all of their edits accepted, and the rest. */
export function coveredBy<Change extends Edited>(accepted: readonly Group<Change>[]) {
  const ids = new Set(accepted.flatMap(({ edits }) => edits.map(({ id }) => id)));
  const touched = [...new Set(accepted.flatMap(({ changes }) => changes))];
  const isCovered = ({ edits }: Change) => edits.every(({ id }) => ids.has(id));
  return { whole: touched.filter(isCovered), partly: touched.filter((each) => !isCovered(each)) };
}
