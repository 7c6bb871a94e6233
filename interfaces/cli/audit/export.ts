import { open, rm, writeFile, type FileHandle } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { claimedCheckpoint } from '../../../domain/audit/checkpoint.js';
import type { Input } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { fileError } from '../exit.js';
import { hasAny } from '../options.js';
import { count } from '../output/text.js';

type Chunks = AsyncIterable<Uint8Array> | string;

/** Writes new files, all of them or none, so that a download which was cut off leaves nothing. */
async function saveAll(files: readonly (readonly [file: string, content: Chunks])[]) {
  const created: { file: string; content: Chunks; handle: FileHandle }[] = [];
  const failing = (file: string) => (error: unknown) =>
    Promise.reject(fileError('write', file, error));
  try {
    for (const [file, content] of files) {
      created.push({ file, content, handle: await open(file, 'wx').catch(failing(file)) });
    }
    for (const { file, content, handle } of created) {
      await writeFile(handle, content).catch(failing(file));
    }
  } catch (error) {
    for (const { file } of created) await rm(file, { force: true });
    throw error;
  } finally {
    for (const { handle } of created) await handle.close();
  }
}

/** Writes an answer's exact bytes to a new file, or to stdout. */
export const download = (cli: Cli, chunks: AsyncIterable<Uint8Array>, output?: string) =>
  output === undefined ? cli.terminal.data(chunks) : saveAll([[output, chunks]]);

/** An export of the whole log to a file comes with the checkpoint that it hashes to. */
export async function exportLog(cli: Cli, query: Input<'/audit/export'>, output?: string) {
  const { format, ...limits } = query;
  if (output === undefined || format !== 'ndjson' || hasAny(limits)) {
    return download(cli, cli.api.stream('/audit/export', query), output);
  }
  const note = await text(cli.api.stream('/audit/checkpoint'));
  const { size } = claimedCheckpoint(note);
  const checkpoint = `${output}.checkpoint`;
  await cli.terminal.progress('Exporting', () =>
    saveAll([
      [output, cli.api.stream('/audit/export', { size })],
      [checkpoint, note],
    ]),
  );
  cli.show({ export: output, checkpoint, size }, () => [
    `Wrote ${count(size, 'entry', 'entries')} to ${output}, and their checkpoint to ${checkpoint}.`,
  ]);
}
