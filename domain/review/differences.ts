import { isContainer, isRecord, keysOf, memberOf, pointerKey } from '../json/parsed-json.js';
import { placeOf, type Place } from './places.js';

/** A definition that exceeds a limit is compared by top-level field or, failing that, whole. */
export const MAX_EDITS = 100;
const MAX_PATH_CHARACTERS = 32_000;

/** The id of an edit, or of a group of edits, is this many hexadecimal digits. */
export const GROUP_ID_LENGTH = 24;

/** One value that differs. A side on which it is absent is undefined. */
export interface Difference {
  readonly keys: readonly string[];
  /** The place of the object or list that holds the value. */
  readonly within: Place;
  readonly before: unknown;
  readonly after: unknown;
}

/** One step of an RFC 6901 JSON Pointer. */
export const pointerStep = (key: string) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;

export const pointerTo = (keys: readonly string[]) => keys.map(pointerStep).join('');

export const isWithin = (pointer: string, outer: string) => `${pointer}/`.startsWith(`${outer}/`);

/** The value that a JSON Pointer leads to. */
export const valueAt = (value: unknown, pointer: string) =>
  pointer.split('/').slice(1).map(pointerKey).reduce(memberOf, value);

function equal(a: unknown, b: unknown): boolean {
  if (!isContainer(a) || !isContainer(b) || Array.isArray(a) !== Array.isArray(b)) return a === b;
  const keys = keysOf(a);
  return (
    keys.length === keysOf(b).length &&
    keys.every((key) => equal(memberOf(a, key), memberOf(b, key)))
  );
}

/** Lists of objects are compared entry by entry when no entry can have shifted. */
function linesUp(a: readonly unknown[], b: readonly unknown[]) {
  if (!a.every(isRecord) || !b.every(isRecord)) return false;
  return a.length === b.length || a.every((entry, at) => at >= b.length || equal(entry, b[at]));
}

function comparesByMember(place: Place, before: unknown, after: unknown) {
  if (Array.isArray(before) && Array.isArray(after)) return linesUp(before, after);
  if (isRecord(before) && isRecord(after)) return true;
  // The first hint or parameter is the same edit as it is on a tool that already has others.
  const only = before === undefined ? after : after === undefined ? before : undefined;
  return (place === 'hints' || place === 'properties') && isRecord(only) && keysOf(only).length > 0;
}

function* walk(here: Difference, place: Place, depth: number): Generator<Difference> {
  const { keys, before, after } = here;
  if (before === after) return;
  if (depth === 0 || !comparesByMember(place, before, after)) {
    if (!equal(before, after)) yield here;
    return;
  }
  for (const key of new Set([...keysOf(after), ...keysOf(before)])) {
    const sides = { before: memberOf(before, key), after: memberOf(after, key) };
    if (sides.before === sides.after) continue;
    yield* walk({ keys: [...keys, key], within: place, ...sides }, placeOf(place, key), depth - 1);
  }
}

function withinLimits(found: Iterable<Difference>): Difference[] | undefined {
  const kept: Difference[] = [];
  let characters = 0;
  for (const difference of found) {
    characters += difference.keys.reduce((sum, key) => sum + key.length, 0);
    if (kept.push(difference) > MAX_EDITS || characters > MAX_PATH_CHARACTERS) return undefined;
  }
  return kept;
}

/** All that differs between two values. Over a limit the list gets coarser, but omits nothing. */
export function differences(place: Place, before: unknown, after: unknown): Difference[] {
  const whole: Difference = { keys: [], within: 'data', before, after };
  return (
    withinLimits(walk(whole, place, Infinity)) ?? withinLimits(walk(whole, place, 1)) ?? [whole]
  );
}
