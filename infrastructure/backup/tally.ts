import { entryOf, leafOf } from '../../domain/audit/leaf.js';
import { growingTree, leafHash } from '../../domain/audit/merkle.js';
import type { Part, Totals } from './format.js';

/** Works out what the end of a backup states, from the parts before it. */
export function createTally() {
  const tree = growingTree();
  let rows = 0;
  let events = 0;
  return {
    add(part: Part) {
      if ('rows' in part) rows += part.rows.length;
      if (!('events' in part)) return;
      events += part.events.length;
      for (const event of part.events) {
        const entry = entryOf(event, tree.size());
        if (entry) tree.add(leafHash(leafOf(entry)));
      }
    },
    totals: (): Totals => ({
      rows,
      events,
      auditSize: tree.size(),
      auditRoot: tree.root().toString('base64'),
    }),
  };
}
