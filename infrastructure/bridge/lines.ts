const NEWLINE = 0x0a;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPENING = [0x5b, 0x7b];
const CLOSING = [0x5d, 0x7d];
const MAX_OUTLINE_BYTES = 1024;

/**
 * Keeps the top level of a JSON text and empties what is nested in it. That finds the id of an
 * answer that is malformed or too large to keep, wherever in the text the id stands.
 */
function createOutline() {
  const kept: number[] = [];
  let depth = 0;
  let isInString = false;
  let isEscaped = false;
  return {
    add(bytes: Buffer) {
      for (let at = 0; at < bytes.length && kept.length < MAX_OUTLINE_BYTES; at++) {
        const byte = bytes[at] ?? 0;
        const before = depth;
        if (isEscaped) isEscaped = false;
        else if (byte === QUOTE) isInString = !isInString;
        else if (isInString) isEscaped = byte === BACKSLASH;
        else if (OPENING.includes(byte)) depth++;
        else if (CLOSING.includes(byte)) depth--;
        if (before <= 1 || depth <= 1) kept.push(byte);
      }
    },
    text: () => Buffer.from(kept).toString(),
  };
}

export function outlineOf(line: string) {
  const outline = createOutline();
  outline.add(Buffer.from(line));
  return outline.text();
}

interface LineHandlers {
  readonly onLine: (line: string) => void;
  readonly onTooLong: (outline: string) => void;
}

/** Splits chunks into lines in linear time, and never holds more than `maxBytes` of one. */
export function splitLines(maxBytes: number, { onLine, onTooLong }: LineHandlers) {
  let parts: Buffer[] = [];
  let size = 0;
  let outline: ReturnType<typeof createOutline> | undefined;

  function add(part: Buffer) {
    parts.push(part);
    size += part.length;
    if (size <= maxBytes) return;
    outline ??= createOutline();
    for (const held of parts.splice(0)) outline.add(held);
  }

  return (chunk: Buffer) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      if (outline) onTooLong(outline.text());
      else onLine(Buffer.concat(parts).toString());
      [parts, size, outline] = [[], 0, undefined];
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
}
