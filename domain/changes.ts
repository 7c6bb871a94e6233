import { canonical } from './canonical.js';

export const same = (a: unknown, b: unknown) => canonical(a) === canonical(b);

/** The fields of `wanted` that are set and differ from `current`. */
export function differing<T extends object>(current: T, wanted: Partial<NoInfer<T>>): Partial<T> {
  const entries = Object.entries(wanted).filter(
    ([field, value]) => value !== undefined && !same(value, current[field as keyof T]),
  );
  return Object.fromEntries(entries) as Partial<T>;
}

/** What the fields of `changes` were in `current`. */
export function previous<T extends object>(current: T, changes: Partial<NoInfer<T>>): Partial<T> {
  const entries = Object.keys(changes).map((field) => [field, current[field as keyof T]]);
  return Object.fromEntries(entries) as Partial<T>;
}

/** A copy of `map` with entries set, or removed where undefined; `map` itself if there are none. */
export function withChanges<Value>(
  map: ReadonlyMap<string, Value>,
  changes: readonly (readonly [string, Value | undefined])[],
): ReadonlyMap<string, Value> {
  if (changes.length === 0) return map;
  const copy = new Map(map);
  for (const [key, value] of changes) {
    if (value === undefined) copy.delete(key);
    else copy.set(key, value);
  }
  return copy;
}
