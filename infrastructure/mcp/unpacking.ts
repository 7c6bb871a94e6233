import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { unexpected } from './answer.js';

const DECODERS = new Map([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

export type Flow = Pick<Dispatcher.DispatchController, 'pause' | 'resume' | 'abort'>;

interface Sink {
  readonly data: (chunk: Buffer) => void;
  readonly end: (error?: Error) => void;
}

/** Stands between a packed body and its reader, which steers the flow as it would the connection's. */
export function unpack(encoding: string, declaredBytes: number, source: Flow, sink: Sink) {
  const decoder = DECODERS.get(encoding.trim().toLowerCase())?.();
  if (decoder === undefined) return undefined;
  let [bytes, hasEnded] = [0, false];
  let failure: Error | undefined;
  decoder.on('data', sink.data).on('end', () => sink.end(failure));
  decoder.on('error', () => {
    if (!hasEnded) source.abort(unexpected('The answer could not be unpacked.'));
    sink.end(failure ?? unexpected('The answer could not be unpacked.'));
  });
  return {
    /** Gives how many packed bytes have come. */
    write(chunk: Buffer) {
      decoder.write(chunk);
      return (bytes += chunk.length);
    },
    end(error?: Error) {
      [hasEnded, failure] = [true, error];
      if (!decoder.destroyed) decoder.end();
    },
    pause() {
      decoder.pause();
      if (!hasEnded && bytes < declaredBytes) source.pause();
    },
    resume() {
      decoder.resume();
      if (!hasEnded) source.resume();
    },
    abort(reason: Error) {
      decoder.destroy();
      if (!hasEnded) source.abort(reason);
    },
  };
}
