import { EmptyBTree, type ISortedMap } from 'sorted-btree';

interface Tree<Value> extends ISortedMap<string, Value> {
  clone(): Tree<Value>;
}

/** For each index, the keys under which it holds a value. No two values may share a key. */
type IndexKeys<Value, Index extends string> = Readonly<Record<Index, (value: Value) => string[]>>;

export type Change<Value> = readonly [key: string, value: Value | undefined];

/** The class itself is a CommonJS default export, which Node and a bundler import differently. */
const newTree = <Value>(): Tree<Value> => EmptyBTree.clone();

/** A key of several parts. Keys that begin with the same parts lie together, as a group. */
export const keyOf = (...parts: string[]) => parts.join('\0');

/**
 * An immutable map in the order of its keys, with further orders as indexes. A changed map shares
 * all but a few nodes with the one before, so a change takes logarithmic time, as a look-up does.
 */
export class SortedMap<Value, Index extends string = never> {
  readonly #tree: Tree<Value>;
  readonly #indexes: readonly { name: string; keys(value: Value): string[]; tree: Tree<Value> }[];

  private constructor(
    tree: Tree<Value>,
    indexes: readonly { name: string; keys(value: Value): string[]; tree: Tree<Value> }[] = [],
  ) {
    this.#tree = tree;
    this.#indexes = indexes;
  }

  static empty<Value, Index extends string = never>(indexKeys?: IndexKeys<Value, Index>) {
    const indexes = Object.entries<(value: Value) => string[]>(indexKeys ?? {}).map(
      ([name, keys]) => ({ name, keys, tree: newTree<Value>() }),
    );
    return new SortedMap<Value, Index>(newTree(), indexes);
  }

  get size() {
    return this.#tree.size;
  }

  get(key: string) {
    return this.#tree.get(key);
  }

  has(key: string) {
    return this.#tree.has(key);
  }

  keys() {
    return this.#tree.keys();
  }

  /** The values in order: all, or those whose keys come `after` one. */
  values(after?: string) {
    return this.#range('', after);
  }

  /** The values whose keys begin with the part `group`: all, or those whose rest comes `after`. */
  inGroup(group: string, after?: string) {
    return this.#range(keyOf(group, ''), after);
  }

  *#range(prefix: string, after: string | undefined): Generator<Value, undefined> {
    // No text lies between another and that one with a NUL added.
    const lowest = after === undefined ? prefix : `${prefix}${after}\0`;
    for (const [key, value] of this.#tree.entries(lowest)) {
      if (!key.startsWith(prefix)) return;
      yield value;
    }
  }

  /** The same values, under the keys of an index. */
  by(index: Index) {
    return new SortedMap<Value>(
      this.#indexes.find(({ name }) => name === index)?.tree ?? newTree(),
    );
  }

  /** The map with entries set, or removed where undefined; this map itself if that is no change. */
  with(changes: readonly Change<Value>[]): SortedMap<Value, Index> {
    if (changes.every(([key, value]) => this.get(key) === value)) return this;
    const tree = this.#tree.clone();
    const indexes = this.#indexes.map((index) => ({ ...index, tree: index.tree.clone() }));
    for (const [key, value] of changes) {
      const before = tree.get(key);
      if (value === undefined) tree.delete(key);
      else tree.set(key, value);
      for (const index of indexes) {
        if (before !== undefined) for (const each of index.keys(before)) index.tree.delete(each);
        if (value !== undefined) for (const each of index.keys(value)) index.tree.set(each, value);
      }
    }
    return new SortedMap(tree, indexes);
  }
}

/** The first `count` of `values` that pass `test`. No value after those is looked at. */
export function firstOf<Value>(
  values: Iterable<Value>,
  count: number,
  test: (value: Value) => boolean = () => true,
): Value[] {
  const found = [];
  for (const value of values) if (test(value) && found.push(value) >= count) break;
  return found;
}
