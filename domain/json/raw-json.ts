/**
 * JSON kept as text, so that numbers keep their digits on the way through. Text from outside goes
 * through `jsonProblem` once; the other functions rely on that and take it, or slices of it.
 */
export type RawJson = string;

export const MAX_JSON_DEPTH = 64;

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_ARRAY = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Why `text` is not one strict JSON value. */
export function jsonProblem(
  text: string,
  maxDepth = MAX_JSON_DEPTH,
): 'malformed' | 'too_deep' | undefined {
  if (isWellFormed(text, maxDepth)) return undefined;
  return nestsDeeperThan(text, maxDepth) ? 'too_deep' : 'malformed';
}

/** `{}` and `[]` have depth 1. This function is safe on text that has not been checked. */
export function nestsDeeperThan(text: string, maxDepth: number): boolean {
  for (let at = 0, depth = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    at = code === QUOTE ? stringEnd(text, at) : at + 1;
    if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (++depth > maxDepth) return true;
    } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--;
  }
  return false;
}

export const isObject = (json: RawJson | undefined): json is RawJson =>
  json !== undefined && json.charCodeAt(skipSpace(json, 0)) === OPEN_OBJECT;

/** The decoded string, or undefined for any other value. */
export function stringOf(json: RawJson | undefined): string | undefined {
  if (json === undefined) return undefined;
  const start = skipSpace(json, 0);
  if (json.charCodeAt(start) !== QUOTE) return undefined;
  return decodeString(json, start, stringEnd(json, start));
}

/**
 * An object's members by decoded key, or undefined for any other value. The last of a repeated key
 * wins, as in `JSON.parse`. Other parsers differ, so forward `objectText` of what was inspected,
 * never the text that it came from. `onRepeat` is told of each repeated key.
 */
export function members(
  json: RawJson | undefined,
  onRepeat?: (key: string) => void,
): Map<string, RawJson> | undefined {
  if (!isObject(json)) return undefined;
  const found = new Map<string, RawJson>();
  let at = skipSpace(json, skipSpace(json, 0) + 1);
  while (json.charCodeAt(at) === QUOTE) {
    const keyEnd = stringEnd(json, at);
    const key = decodeString(json, at, keyEnd);
    const start = skipSpace(json, skipSpace(json, keyEnd) + 1);
    const end = valueEnd(json, start);
    if (onRepeat && found.has(key)) onRepeat(key);
    found.set(key, json.slice(start, end));
    at = skipSpace(json, skipSpace(json, end) + 1);
  }
  return found;
}

/** An array's elements, or undefined for any other value. */
export function elements(json: RawJson | undefined): RawJson[] | undefined {
  if (json === undefined) return undefined;
  let at = skipSpace(json, 0);
  if (json.charCodeAt(at) !== OPEN_ARRAY) return undefined;
  const found: RawJson[] = [];
  at = skipSpace(json, at + 1);
  while (at < json.length && json.charCodeAt(at) !== CLOSE_ARRAY) {
    const end = valueEnd(json, at);
    found.push(json.slice(at, end));
    at = skipSpace(json, skipSpace(json, end) + 1);
  }
  return found;
}

export function objectText(entries: Iterable<readonly [string, RawJson]>): RawJson {
  let text = '';
  for (const [key, value] of entries) text += `${text && ','}${JSON.stringify(key)}:${value}`;
  return `{${text}}`;
}

export const arrayText = (values: readonly RawJson[]): RawJson => `[${values.join(',')}]`;

/** Rewrites every string, keys included, and leaves all else as it is. */
export function mapStrings(json: RawJson, rewrite: (text: string) => string): RawJson {
  let text = '';
  let copied = 0;
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', copied)) {
    const end = stringEnd(json, start);
    const before = decodeString(json, start, end);
    const after = rewrite(before);
    text +=
      after === before
        ? json.slice(copied, end)
        : json.slice(copied, start) + JSON.stringify(after);
    copied = end;
  }
  return text + json.slice(copied);
}

function skipSpace(text: string, from: number): number {
  let at = from;
  while (at < text.length && text.charCodeAt(at) <= SPACE) at++;
  return at;
}

function decodeString(text: string, start: number, end: number): string {
  const inner = text.slice(start + 1, end - 1);
  return inner.includes('\\') ? (JSON.parse(text.slice(start, end)) as string) : inner;
}

/** The offset just past the quote that closes the string opened at `start`. */
function stringEnd(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return text.length;
}

/** The offset just past the value that begins at `start`. */
function valueEnd(text: string, start: number): number {
  let at = start;
  for (let depth = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
    else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
      if (depth-- === 0) break;
    } else if (depth === 0 && (code === COMMA || code <= SPACE)) break;
    at = code === QUOTE ? stringEnd(text, at) : at + 1;
  }
  return at;
}

/** In ASCII, each closing bracket comes two after its opening one. */
const TO_CLOSING = 2;

const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

/** The functions below give the offset past what they read, or this, which is past any text. */
const FAULT = 2 ** 30 - 1;

const codeAt = (text: string, at: number) => (at < text.length ? text.charCodeAt(at) : -1);

function past(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : FAULT;
}

function pastSpace(text: string, from: number): number {
  for (let at = from; ; at++) {
    const code = codeAt(text, at);
    if (code !== SPACE && code !== 0x0a && code !== 0x0d && code !== 0x09) return at;
  }
}

function pastString(text: string, start: number): number {
  for (let at = start + 1; at < text.length;) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code < SPACE) break;
    at = code === BACKSLASH ? past(ESCAPE, text, at) : at + 1;
  }
  return FAULT;
}

function pastKey(text: string, start: number): number {
  const at = codeAt(text, start) === QUOTE ? pastSpace(text, pastString(text, start)) : FAULT;
  return codeAt(text, at) === COLON ? pastSpace(text, at + 1) : FAULT;
}

/**
 * Whether `text` is one JSON value that is nested no deeper than `maxDepth`. Unlike `JSON.parse` it
 * builds no values, which are most of the cost, and whose number the sender chooses.
 */
function isWellFormed(text: string, maxDepth: number): boolean {
  /** The brackets that are due, after `closing`, which is the innermost. */
  const outer: number[] = [];
  let closing = 0;
  for (let at = pastSpace(text, 0); ;) {
    if (closing === CLOSE_OBJECT) at = pastKey(text, at);
    const code = codeAt(text, at);
    if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (outer.push(closing) > maxDepth) return false;
      closing = code + TO_CLOSING;
      at = pastSpace(text, at + 1);
      if (codeAt(text, at) !== closing) continue;
    } else at = pastSpace(text, code === QUOTE ? pastString(text, at) : past(SCALAR, text, at));
    for (; closing !== 0 && codeAt(text, at) === closing; at = pastSpace(text, at + 1)) {
      closing = outer.pop() ?? 0;
    }
    if (closing === 0) return at === text.length;
    if (codeAt(text, at) !== COMMA) return false;
    at = pastSpace(text, at + 1);
  }
}
