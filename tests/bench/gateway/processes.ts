import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { eventually } from '../../support/eventually.js';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a Node program that listens on `PORT`, with no other environment than `env`. */
export async function startProgram(file, env = {}, argsFor = (_port) => []) {
  const port = await freePort();
  const child = spawn(process.execPath, [file, ...argsFor(port)], {
    env: { ...env, PORT: `${port}` },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  process.on('exit', () => child.kill('SIGKILL'));
  const origin = `http://127.0.0.1:${port}`;
  await eventually(`${file} listens`, () => fetch(origin).catch(() => undefined), 60);
  return { pid: child.pid, origin };
}

/** A thread or a process may end between being listed and being read. */
function unlessGone(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return otherwise;
    throw error;
  }
}

const read = (path) => unlessGone(() => readFileSync(path, 'utf8'), '0');

/** Starts counting the CPU time, user and system, of every thread of `pids()`. Gives µs. */
export function cpuMeter(pids) {
  const sample = () =>
    new Map(
      pids().flatMap((pid) =>
        unlessGone(() => readdirSync(`/proc/${pid}/task`), []).map((thread) => [
          thread,
          Number.parseInt(read(`/proc/${pid}/task/${thread}/schedstat`)) / 1000,
        ]),
      ),
    );
  const before = sample();
  return () =>
    [...sample()].reduce((sum, [id, now]) => sum + Math.max(0, now - (before.get(id) ?? 0)), 0);
}

export const databasePids = () =>
  readdirSync('/proc').filter(
    (pid) => /^\d+$/.test(pid) && read(`/proc/${pid}/comm`) === 'postgres\n',
  );
