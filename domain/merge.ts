import { canonical } from './canonical.js';
import { same } from './changes.js';

/** What two edits of one `base` come to. Where they clash, `value` has the first edit's side. */
export interface Merged<Value> {
  readonly value: Value;
  /** The items that the two edits changed in ways that cannot both hold. */
  readonly clashes: readonly string[];
}

export type Merge<Value> = (base: Value, mine: Value, theirs: Value) => Merged<Value>;

/** Merges a value that has no parts, and is known as `item`. */
export function mergeWhole<Value>(item: string, base: Value, mine: Value, theirs: Value) {
  if (same(mine, base)) return { value: theirs, clashes: [] };
  return { value: mine, clashes: same(theirs, base) || same(theirs, mine) ? [] : [item] };
}

/** Merges two lists entry by entry. Entries are known by `keyOf`, and a clash by the entry's name. */
export const mergeByKey =
  <Entry extends { readonly name: string }>(keyOf: (entry: Entry) => string): Merge<Entry[]> =>
  (base, mine, theirs) => {
    if (same(base, theirs)) return { value: mine, clashes: [] };
    const within = (list: Entry[], entry: Entry) =>
      list.find((each) => keyOf(each) === keyOf(entry)) ?? null;
    const merge = (entry: Entry, own: Entry | null) =>
      mergeWhole(entry.name, within(base, entry), own, within(theirs, entry));
    const merged = [
      ...mine.map((entry) => merge(entry, entry)),
      ...theirs.filter((entry) => !within(mine, entry)).map((entry) => merge(entry, null)),
    ];
    return {
      value: merged.flatMap(({ value }) => value ?? []),
      clashes: merged.flatMap(({ clashes }) => clashes),
    };
  };

/** The items of `list` that `other` lacks. */
export function without<Item>(list: readonly Item[], other: readonly Item[]): Item[] {
  const keys = new Set(other.map(canonical));
  return list.filter((item) => !keys.has(canonical(item)));
}

/** What either edit removed is out, and what either added is in. Sets cannot clash. */
export const mergeSets = <Item>(
  base: readonly Item[],
  mine: readonly Item[],
  theirs: readonly Item[],
) => [...without(theirs, without(base, mine)), ...without(mine, [...base, ...theirs])];
