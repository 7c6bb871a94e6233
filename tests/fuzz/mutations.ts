// Changes to an input, which is any JSON value. Strings stay strings, and lists stay lists.
import { isContainer } from '../../domain/json/parsed-json.js';

/** A seeded source of whole numbers below a given one. */
export function createRandom(seed) {
  let state = (Math.abs(seed) % 2147483646) + 1;
  const below = (limit) => (state = (state * 48271) % 2147483647) % Math.max(1, limit);
  return { below, pick: (list) => list[below(list.length)] };
}

export const sizeOf = (input) => Buffer.byteLength(JSON.stringify(input));

/** The path to a string or a container, and what is there. A long list weighs as a short one. */
function pickPlace(value, random, path = []) {
  const isPlace = (each) => typeof each === 'string' || isContainer(each);
  const keys = isContainer(value) ? Object.keys(value).filter((key) => isPlace(value[key])) : [];
  if (keys.length === 0 || (path.length > 0 && random.below(3) === 0)) return { path, value };
  const key = random.pick(keys);
  return pickPlace(value[key], random, [...path, key]);
}

function replaced(value, [key, ...rest], by) {
  if (key === undefined) return by;
  const inner = replaced(value[key], rest, by);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...value, [key]: inner };
}

/** A copy in which every string ends in `mark`. */
const marked = (value, mark) =>
  JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'string' ? each + mark : each));

/**
 * Chooses a piece of the input: some of a string, an element or a member. Gives a function that
 * makes the input with that many further copies of the piece, which are numbered or all alike.
 */
export function pumpOf(input, random, tokens) {
  const { path, value } = pickPlace(input, random);
  const isNumbered = random.below(2) === 0;
  const marks = (count) => Array.from({ length: count }, (_, n) => n.toString(36));
  const copy = (piece, mark) => (isNumbered ? marked(piece, mark) : piece);
  if (typeof value === 'string') {
    const at = random.pick([value.length, random.below(value.length), random.below(value.length)]);
    const own = value.slice(Math.max(0, at - 1 - random.below(random.pick([2, 8, 64]))), at);
    const piece = random.pick([own, value.slice(0, 64), random.pick(tokens)]);
    const copies = (count) => (isNumbered ? marks(count).join(piece) : piece.repeat(count));
    return (count) => replaced(input, path, value.slice(0, at) + copies(count) + value.slice(at));
  }
  const key = random.pick(Object.keys(value));
  if (key === undefined || sizeOf(value[key]) > 4096) return () => input;
  return (count) => {
    const more = marks(count).map((mark) => [key + mark, copy(value[key], mark)]);
    const grown = Array.isArray(value)
      ? [...value, ...more.map(([, each]) => each)]
      : { ...value, ...Object.fromEntries(more) };
    return replaced(input, path, grown);
  };
}

/** One small change: a token is put in, something is taken out, or a part comes from `other`. */
export function mutated(input, other, random, tokens) {
  if (isContainer(input) && random.below(4) === 0) {
    const { path, value } = pickPlace(other, random);
    const own = path.reduce((outer, key) => (isContainer(outer) ? outer[key] : undefined), input);
    if (own !== undefined) return replaced(input, path, value);
  }
  const { path, value } = pickPlace(input, random);
  if (typeof value === 'string') {
    const at = random.below(value.length + 1);
    const cut = random.pick([0, 0, 1, random.below(value.length)]);
    const token = random.pick([random.pick(tokens), '']);
    return replaced(input, path, value.slice(0, at) + token + value.slice(at + cut));
  }
  const keys = Object.keys(value);
  const gone = random.below(keys.length);
  const smaller = Array.isArray(value)
    ? value.toSpliced(gone, random.pick([1, keys.length >> 1]))
    : Object.fromEntries(Object.entries(value).toSpliced(gone, 1));
  return replaced(input, path, smaller);
}
