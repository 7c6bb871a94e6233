import { makeVisible, visibleParts } from '../../../domain/review/visible.js';

const SHORT_HASH_LENGTH = 12;
export const SHORT_ID_LENGTH = 8;

/** Newlines are escaped too, so that a server's text can't pass for a line of ours. */
export const visible = (text: string) =>
  makeVisible(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');

const jsonEscape = (char: string) =>
  char.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Parses back to `value`, and is safe to show. A raw newline here is always layout. */
export const visibleJson = (value: unknown) =>
  visibleParts(JSON.stringify(value, null, 2))
    .map(({ text, label }) => (label ? jsonEscape(text) : text))
    .join('');

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'inverse';

interface Span {
  readonly style: Style;
  readonly text: string;
}

/** One line of output. Colour is carried beside the text, so the text can always be escaped. */
export type Line = string | Span | readonly Line[];

export const paint = (style: Style, text: string): Span => ({ style, text });

/** The text that is shown for `line`, with each span passed through `decorate`. */
export function render(line: Line, decorate = (_: Style, text: string) => text): string {
  if (typeof line === 'string') return visible(line);
  if ('style' in line) return decorate(line.style, visible(line.text));
  return line.map((part) => render(part, decorate)).join('');
}

export const indent = (lines: readonly Line[], by = '  '): Line[] =>
  lines.map((line) => [by, line]);

export const jsonLines = (value: unknown) => visibleJson(value).split('\n');

export const count = (n: number, one: string, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;

export const shortHash = (hash: string) => hash.slice(0, SHORT_HASH_LENGTH);

export const shortId = (id: string) => id.slice(0, SHORT_ID_LENGTH);

/** To the second, in a form that `--at` takes back. */
export const shortTime = (time: string) => time.replace(/\.\d+Z$/, 'Z');

/** Shortens a text for an overview. Whatever is shown for approval is shown whole. */
export function clip(text: string, max: number) {
  const chars = Array.from(text.slice(0, 2 * max + 1));
  return chars.length > max ? `${chars.slice(0, max - 1).join('')}…` : text;
}
