import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Env } from '../settings.js';

/** How long a process gets after its input is closed, and then after SIGTERM. */
const GRACE_MS = { input: 500, signal: 2000 };
/** How long output is still read after the exit, when a grandchild keeps the pipe open. */
const LAST_OUTPUT_MS = 200;
const POLL_MS = 10;
const HAS_GROUPS = process.platform !== 'win32';

export interface Program {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Env;
}

function isExecutable(path: string) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Whether the command is known to be missing, without running it. */
export function isMissing({ command, env: { PATH } }: Program) {
  if (!HAS_GROUPS) return false;
  if (command.includes('/')) return !isExecutable(command);
  return PATH?.split(delimiter).every((folder) => !isExecutable(join(folder, command))) ?? false;
}

async function waitWhile(isWaiting: () => boolean, ms: number) {
  const end = performance.now() + ms;
  while (isWaiting() && performance.now() < end) await sleep(POLL_MS);
}

/**
 * Runs a program in a process group of its own, so that what it starts ends with it.
 *
 * The SDK's StdioClientTransport can't serve here. It parses each line and writes it anew, which
 * rounds large integers, reorders keys and drops some; it copies its whole buffer for each chunk;
 * it closes at a line over its limit; and it signals only the child, which may be just `npx`.
 */
export function startChild(
  program: Program,
  onOutput: (chunk: Buffer) => void,
  onEnd: (how: string) => void,
) {
  const onFailure = ({ code }: NodeJS.ErrnoException) => onEnd(`could not be started (${code})`);
  const child = trySpawn(program, onFailure);
  if (child?.pid === undefined) return NEVER_STARTED;
  return supervise(child, child.pid, onOutput, onEnd);
}

/** Node throws some failures to start, and emits others. */
function trySpawn({ command, args, env }: Program, onFailure: (error: Error) => void) {
  try {
    return spawn(command, args, {
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
      detached: HAS_GROUPS,
      windowsHide: true,
    }).on('error', onFailure);
  } catch (error) {
    setImmediate(onFailure, error as Error);
    return undefined;
  }
}

function supervise(
  child: ChildProcessByStdio<Writable, Readable, null>,
  pid: number,
  onOutput: (chunk: Buffer) => void,
  onEnd: (how: string) => void,
) {
  const isRunning = () => child.exitCode === null && !child.signalCode;
  let stopped: Promise<void> | undefined;

  /** Says whether any process was left to be signalled. */
  function signal(name: NodeJS.Signals | 0) {
    try {
      return process.kill(HAS_GROUPS ? -pid : pid, name);
    } catch {
      return false;
    }
  }

  async function end() {
    child.stdin.end();
    await waitWhile(isRunning, GRACE_MS.input);
    if (signal('SIGTERM')) await waitWhile(() => signal(0), GRACE_MS.signal);
    if (signal('SIGKILL')) await waitWhile(isRunning, GRACE_MS.signal);
    child.stdin.destroy();
    child.stdout.destroy();
  }

  const endSoon = () =>
    setTimeout(() => onEnd(isRunning() ? 'closed its output' : exit()), LAST_OUTPUT_MS).unref();
  const exit = () =>
    child.signalCode ? `was ended by ${child.signalCode}` : `exited with code ${child.exitCode}`;
  child.on('exit', endSoon).on('close', () => onEnd(exit()));
  child.stdout.on('data', onOutput).on('end', endSoon).on('error', endSoon);
  child.stdin.on('error', () => setTimeout(onEnd, LAST_OUTPUT_MS, 'closed its input').unref());

  return {
    write: (line: string) => {
      if (child.stdin.writable) child.stdin.write(`${line}\n`);
    },
    unreadBytes: () => child.stdin.writableLength,
    kill: () => void signal('SIGKILL'),
    stop: () => (stopped ??= end()),
  };
}

const NEVER_STARTED = {
  write: (_line: string) => undefined,
  unreadBytes: () => 0,
  kill: () => undefined,
  stop: () => Promise.resolve(),
};
