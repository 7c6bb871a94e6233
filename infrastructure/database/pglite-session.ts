import { Duplex } from 'node:stream';
import { Worker } from 'node:worker_threads';
import type { FromWorker, ToWorker, WorkerInput } from './pglite-worker.js';

export interface Session {
  /** Speaks PostgreSQL's wire protocol. Ending it shuts PGlite down cleanly. */
  readonly socket: Duplex;
  /** Resolves when the thread is gone, with the cause unless it was asked to end. */
  readonly ended: Promise<Error | undefined>;
}

/** How many leading bytes are whole messages. Only the start-up message has no type byte. */
function wholeMessages(bytes: Buffer): number {
  let end = 0;
  while (end + 5 <= bytes.length) {
    const lengthAt = bytes[end] === 0 ? end : end + 1;
    const next = lengthAt + bytes.readUInt32BE(lengthAt);
    if (next > bytes.length) break;
    end = next;
  }
  return end;
}

/** Starts PGlite in a thread that lives as long as its one connection. */
export function startSession(input: WorkerInput): Promise<Session> {
  const worker = new Worker(new URL('./pglite-worker.js', import.meta.url), {
    workerData: input,
    execArgv: [],
  });
  const send = (message: ToWorker) => worker.postMessage(message);
  let unsent: Buffer = Buffer.alloc(0);
  let failure: Error | undefined;

  const socket = new Duplex({
    read() {},
    write(chunk: Buffer, _encoding, done) {
      const bytes = unsent.length > 0 ? Buffer.concat([unsent, chunk]) : chunk;
      const end = wholeMessages(bytes);
      // Copies: posting a view would copy all of the buffer behind it, which the driver reuses.
      if (end > 0) send(new Uint8Array(bytes.subarray(0, end)));
      unsent = Buffer.from(bytes.subarray(end));
      done();
    },
    final(done) {
      send('close');
      done();
    },
    destroy(error, done) {
      if (!socket.writableFinished) send('close');
      done(error);
    },
  });

  return new Promise((resolve, reject) => {
    const ended = new Promise<Error | undefined>((end) => {
      worker.on('exit', () => {
        socket.destroy();
        reject(failure ?? new Error('PGlite stopped while starting'));
        end(failure);
      });
    });
    worker.on('error', (error: unknown) => {
      failure ??= error instanceof Error ? error : new Error(JSON.stringify(error));
    });
    worker.on('message', (message: FromWorker) => {
      if (message === 'ready') resolve({ socket, ended });
      else if (message instanceof Uint8Array) {
        socket.push(Buffer.from(message.buffer, message.byteOffset, message.length));
      } else failure ??= new Error(message.failure);
    });
  });
}
