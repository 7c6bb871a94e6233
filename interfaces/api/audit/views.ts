import type { Access } from '../../../domain/access/access.js';
import { parseLeaf } from '../../../domain/audit/leaf.js';
import type { Leaf } from '../../../projections/audit-log/queries.js';

/** An entry with the names that its people have now. No leaf holds a name. */
export function entryView({ people }: Access, { leaf }: Leaf) {
  const { v: _, ...entry } = parseLeaf(leaf);
  const { actor, target } = entry;
  return {
    ...entry,
    actorName: people.get(actor)?.name,
    targetName: target.type === 'person' ? people.get(target.id)?.name : undefined,
  };
}

export type EntryView = ReturnType<typeof entryView>;
