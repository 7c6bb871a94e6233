// Checks JSON as `JSON.parse` does, but builds nothing. Building the values is most of the cost of
// parsing, and the sender chooses how many there are.

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_ARRAY = 0x5b;
const BACKSLASH = 0x5c;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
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
    if (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09) return at;
  }
}

function pastString(text: string, start: number): number {
  for (let at = start + 1; at < text.length;) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code < 0x20) break;
    at = code === BACKSLASH ? past(ESCAPE, text, at) : at + 1;
  }
  return FAULT;
}

function pastKey(text: string, start: number): number {
  const at = codeAt(text, start) === QUOTE ? pastSpace(text, pastString(text, start)) : FAULT;
  return codeAt(text, at) === COLON ? pastSpace(text, at + 1) : FAULT;
}

/** Whether `text` is one JSON value that is nested no deeper than `maxDepth`. */
export function isWellFormed(text: string, maxDepth: number): boolean {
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
