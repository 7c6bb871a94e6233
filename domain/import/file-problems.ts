import { Refusal } from '../refusal.js';
import { IMPORT_LIMITS } from './entry.js';

/** What copying from a web page or a word processor leaves behind. */
const SLIPS = [
  [/^['‘’“”]/, 'text needs straight double quotes'],
  [/^```/, "remove Markdown's code fence"],
  [/^\r(?!\n|$)/, 'save it with LF or CRLF line endings'],
  [/^[^\S\t\n\r ]/, 'use a plain space'],
] as const;

/** The slip that `rest` of a file begins with, if any. */
export const slipAt = (rest: string) => SLIPS.find(([start]) => start.test(rest))?.[1];

export function placeIn(text: string, offset: number) {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

export const badFile = (message: string) => new Refusal('invalid', 'invalid_file', message);

export const tooLarge = (bytes: number = IMPORT_LIMITS.bytes) =>
  new Refusal('too_large', 'too_large', `The file is over ${bytes / 2 ** 20} MiB.`);

export const tooDeep = (where?: string) =>
  badFile(
    `The file is nested more than ${IMPORT_LIMITS.depth} deep${where ? ` at ${where}` : ''}.`,
  );
