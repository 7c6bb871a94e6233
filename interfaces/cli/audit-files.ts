import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { Unverified } from '../../domain/audit/unverified.js';
import { usageError } from './exit.js';

/** In characters. Several times the largest entry, and more than any proof. */
const MAX_TEXT = 8 * 1024 * 1024;
/** A final CR may be half of a CRLF that the next chunk completes. */
const LINE_END = /\r\n|\n|\r(?!$)/;

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  EEXIST: 'it exists, and evidence is never overwritten',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

export function fileError(verb: string, file: string, error: unknown) {
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) return error;
  return usageError(`Can't ${verb} ${file}: ${FILE_PROBLEMS[code] ?? code}.`);
}

/** Says which file some evidence that does not hold was in. */
export async function inFile<Result>(file: string, check: () => Result | Promise<Result>) {
  try {
    return await check();
  } catch (error) {
    throw error instanceof Unverified ? new Unverified(`${file}: ${error.message}`) : error;
  }
}

/**
 * A file's lines, in batches and trimmed. No leaf, note or key has a CR in it or a space at either
 * end of a line, so what an editor or a checkout adds there can be dropped without doubt.
 */
export async function* linesOf(file: string, source?: Readable): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let rest = '';
  try {
    for await (const chunk of source ?? createReadStream(file)) {
      const lines = (rest + decoder.decode(chunk as Buffer, { stream: true })).split(LINE_END);
      rest = lines.pop() ?? '';
      if (rest.length > MAX_TEXT) throw new Unverified('It has a line longer than any entry.');
      yield lines.map((line) => line.trim());
    }
    yield [(rest + decoder.decode()).trim()];
  } catch (error) {
    throw fileError('read', file, error);
  }
}

/** All of a short file, with one newline at its end. */
export async function textOf(batches: AsyncIterable<string[]>): Promise<string> {
  let text = '';
  for await (const lines of batches) {
    text += lines.map((line) => `${line}\n`).join('');
    if (text.length > MAX_TEXT)
      throw new Unverified(
        'It is too long for a key, a checkpoint or a proof, and is no NDJSON export.',
      );
  }
  return `${text.trim()}\n`;
}
