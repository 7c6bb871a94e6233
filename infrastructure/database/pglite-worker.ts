// The thread in which PGlite runs. It answers each message of wire protocol with one message.
import { chmodSync, fsyncSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { syncFile, syncFolder } from '../fsync.js';

export interface WorkerInput {
  readonly folder: string;
  readonly create: boolean;
}
export type ToWorker = Uint8Array | 'close';
export type FromWorker = Uint8Array | 'ready' | { readonly failure: string };

/** The parts of Emscripten's file system that syncing needs. Tests pin them. */
interface Stream {
  nfd?: number;
  node: unknown;
}
interface Internals {
  NODEFS: { stream_ops: { fsync?: (stream: Stream) => number }; realPath(node: unknown): string };
}

const EIO = 29;

/** `-F` turns syncing off, and Emscripten's `fdatasync` does nothing. */
const START_PARAMETERS = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== '-F'),
  ...['fsync=on', 'wal_sync_method=fsync', 'log_min_messages=fatal'].flatMap((s) => ['-c', s]),
];

const send = (message: FromWorker, transfer: ArrayBuffer[] = []) =>
  parentPort?.postMessage(message, transfer);

/** PGlite's own file system ignores `fsync`, so a power cut would lose commits. */
class SyncingFS extends NodeFS {
  override async init(...parameters: Parameters<NodeFS['init']>) {
    const { emscriptenOpts } = await super.init(...parameters);
    const addSync = (module: unknown) => {
      const { NODEFS } = module as Internals;
      NODEFS.stream_ops.fsync = ({ nfd, node }) => {
        try {
          if (nfd === undefined) syncFolder(NODEFS.realPath(node));
          else fsyncSync(nfd);
          return 0;
        } catch {
          return EIO;
        }
      };
    };
    return {
      emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addSync] },
    };
  }
}

/** PGlite would carry on after an error that PostgreSQL cannot survive, such as a failed sync. */
function stopIfFatal(line: string) {
  const failure = /\b(?:PANIC|FATAL): +(.*)/.exec(line)?.[1];
  if (failure === undefined) return false;
  send({ failure });
  return process.exit(1);
}

/** `folder` appears whole or not at all, so a first start can be killed at any moment. */
async function createCluster(folder: string) {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create({ fs: new NodeFS(draft) })).close();
  chmodSync(draft, 0o700);
  for (const entry of readdirSync(draft, { recursive: true, withFileTypes: true })) {
    const sync = entry.isDirectory() ? syncFolder : syncFile;
    sync(join(entry.parentPath, entry.name));
  }
  syncFolder(draft);
  renameSync(draft, folder);
  syncFolder(dirname(folder));
}

async function serve(folder: string) {
  const database = await PGlite.create({
    fs: new SyncingFS(folder),
    startParams: START_PARAMETERS,
    onStderr: stopIfFatal,
  });
  parentPort?.on('message', (message: ToWorker) => {
    if (message === 'close') return void database.close().finally(() => process.exit(0));
    const chunks: Uint8Array[] = [];
    // The streaming form spares PGlite parsing every row. It runs to its end synchronously.
    void database.execProtocolRawStream(message, {
      syncToFs: false,
      onRawData: (bytes) => void chunks.push(bytes.slice()),
    });
    const answer = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
    chunks.reduce((offset, chunk) => (answer.set(chunk, offset), offset + chunk.length), 0);
    if (answer.length > 0) send(answer, [answer.buffer]);
  });
  send('ready');
}

const { folder, create } = workerData as WorkerInput;
if (create) await createCluster(folder);
await serve(folder);
