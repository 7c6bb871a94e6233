import type { CapabilityRef } from '../capability/capability.js';
import { mergeSets, mergeWhole, without, type Merged } from '../merge.js';

interface Entry {
  readonly slug: string;
  readonly serverId?: string | undefined;
  readonly capabilities?: CapabilityRef[] | undefined;
}

type Side = Entry | undefined;

/** The order in which capabilities were ticked is no difference. */
const isAlike = (a: readonly CapabilityRef[], b: readonly CapabilityRef[]) =>
  a.length === b.length && without(a, b).length === 0;

function mergeEntry(slug: string, base: Side, mine: Side, theirs: Side): Merged<Side> {
  const before = base ? base.capabilities : [];
  if (before && mine?.capabilities && theirs?.capabilities) {
    const capabilities = mergeSets(before, mine.capabilities, theirs.capabilities);
    return { value: { ...theirs, capabilities }, clashes: [] };
  }
  const inOrderOf = (model: Side, side: Side) =>
    model?.capabilities && side?.capabilities && isAlike(model.capabilities, side.capabilities)
      ? model
      : side;
  const other = inOrderOf(base, theirs);
  return mergeWhole(slug, base, inOrderOf(other, inOrderOf(base, mine)), other);
}

/**
 * Merges two edits of a gateway's selection, by server and then by capability. A server clashes if
 * both edits changed it, and they disagree on whether it is out, whole or selected by name, or
 * narrowed it from whole to different names.
 */
export function mergeSelections(...sides: [base: Entry[], mine: Entry[], theirs: Entry[]]) {
  // A server that has just been added has no id yet, and means the one that has its slug.
  const ids = new Map(sides.flat().flatMap(({ slug, serverId: id }) => (id ? [[slug, id]] : [])));
  const byId = (entries: Entry[]) =>
    new Map(
      entries.map((entry) => {
        const serverId = entry.serverId ?? ids.get(entry.slug);
        return [serverId ?? entry.slug, { ...entry, serverId }];
      }),
    );
  const [base, mine, theirs] = [byId(sides[0]), byId(sides[1]), byId(sides[2])];
  const merged = Array.from(new Map([...theirs, ...mine]), ([id, { slug }]) =>
    mergeEntry(slug, base.get(id), mine.get(id), theirs.get(id)),
  );
  return {
    value: merged.flatMap(({ value }) => value ?? []),
    clashes: merged.flatMap(({ clashes }) => clashes),
  };
}
