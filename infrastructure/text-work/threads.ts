import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import type { Log } from '../../application/ports/log.js';
import type { Tasks, TextWork, Worked } from '../../application/ports/text-work.js';
import { startStopwatch } from './stopwatch.js';

const THREAD = new URL('./thread.js', import.meta.url);
const THREADS = 2;
const IDLE_MS = 5000;
const WATCH_EVERY_MS = 50;
const HEAP = { maxOldGenerationSizeMb: 128, maxYoungGenerationSizeMb: 8 };
/** The costliest task that the limits allow takes about a tenth of this. */
const DEADLINE_MS = 3000;
/** A server is heavy once its tasks have taken `ms` within a period. */
const HEAVY = { ms: 250, periodMs: 60_000, remembered: 50_000 } as const;

interface Task {
  readonly serverId: string;
  readonly name: keyof Tasks;
  readonly input: unknown;
  readonly answer: (worked: Worked<never>) => void;
}

/** Gives a worker's next message, or rejects once the worker has had `deadlineMs` for it. */
async function nextMessage(worker: Worker, deadlineMs: number) {
  const elapsed = startStopwatch();
  const late = new AbortController();
  // The message may be waiting behind a stall of this thread, so it gets a turn to arrive.
  const check = () => elapsed() > deadlineMs && setImmediate(() => late.abort());
  const watch = setInterval(check, WATCH_EVERY_MS);
  try {
    const [message] = await once(worker, 'message', { signal: late.signal });
    return message as Worked<never>;
  } finally {
    clearInterval(watch);
  }
}

/** A thread that is started when it is needed, and stopped when it is idle or overruns. */
function createThread(log: Log, deadlineMs: number) {
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;

  async function start() {
    worker = new Worker(THREAD, { execArgv: [], resourceLimits: HEAP });
    worker.on('error', (err) => log.error({ err }, "Work on a server's text failed"));
    await once(worker, 'message');
    return worker;
  }

  async function stop() {
    const stopping = worker;
    worker = undefined;
    await stopping?.terminate();
  }

  return async function perform({ serverId, name, input, answer }: Task) {
    clearTimeout(idle);
    try {
      const ready = worker ?? (await start());
      ready.ref();
      ready.postMessage({ name, input }, []);
      answer(await nextMessage(ready, deadlineMs));
      ready.unref();
      idle = setTimeout(() => void stop(), IDLE_MS).unref();
    } catch (err) {
      log.warn({ err, serverId, task: name }, "Work on a server's text was given up");
      answer({ value: undefined, ms: deadlineMs });
      // Native code may run on for a while. No thread takes its place until it has ended.
      await stop();
    }
  };
}

/**
 * Runs tasks on two threads, first those of the server that has used least. One server has one
 * thread at most, and so have all heavy servers together, which leaves the other for the rest.
 */
export function createTextWork(log: Log, deadlineMs = DEADLINE_MS): TextWork {
  const free = Array.from({ length: THREADS }, () => createThread(log, deadlineMs));
  const waiting = new Set<Task>();
  /** The servers that have a thread. */
  const running = new Set<string>();
  const used = new LRUCache<string, number>({
    max: HEAVY.remembered,
    ttl: HEAVY.periodMs,
    noUpdateTTL: true,
  });
  const usedBy = (serverId: string) => used.get(serverId) ?? 0;

  function nextTask() {
    let least = [...running].some((id) => usedBy(id) >= HEAVY.ms) ? HEAVY.ms : Infinity;
    let next: Task | undefined;
    for (const task of waiting) {
      const ms = usedBy(task.serverId);
      if (ms < least && !running.has(task.serverId)) [next, least] = [task, ms];
    }
    return next;
  }

  async function occupy(perform: (task: Task) => Promise<void>, task: Task) {
    waiting.delete(task);
    running.add(task.serverId);
    await perform(task);
    // The asker gets time to bring its next task, even if it pauses for a turn in between.
    // Otherwise each of a server's quick tasks would wait for a slow one of another server.
    await nextTurn().then(nextTurn);
    running.delete(task.serverId);
    free.push(perform);
    dispatch();
  }

  function dispatch() {
    while (free.length > 0) {
      const task = nextTask();
      const perform = task && free.pop();
      if (!task || !perform) return;
      void occupy(perform, task);
    }
  }

  return {
    run: (serverId, name, input) =>
      new Promise((resolve) => {
        function answer(worked: Worked<never>) {
          used.set(serverId, usedBy(serverId) + worked.ms);
          resolve(worked);
        }
        waiting.add({ serverId, name, input, answer });
        dispatch();
      }),
  };
}
