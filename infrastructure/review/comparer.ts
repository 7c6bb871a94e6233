import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Comparer } from '../../application/ports/comparer.js';
import type { Task } from './comparer-thread.js';

const THREAD = new URL('./comparer-thread.js', import.meta.url);
const IDLE_MS = 60_000;

/**
 * One thread, started when it is needed. It takes tasks in turn, so a small review waits for one
 * comparison of a large one at a time, and never for all of them.
 */
export function createComparer(): Comparer {
  let thread: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  function stop() {
    void thread?.terminate();
    thread = undefined;
  }

  async function perform<Result>(task: Task) {
    clearTimeout(idle);
    const worker = (thread ??= new Worker(THREAD, { execArgv: [] }));
    worker.ref();
    try {
      worker.postMessage(task, []);
      const [result] = await once(worker, 'message');
      return result as Result;
    } catch (error) {
      stop();
      throw error;
    } finally {
      worker.unref();
      idle = setTimeout(stop, IDLE_MS).unref();
    }
  }

  function inTurn<Result>(task: Task) {
    const result = queue.then(() => perform<Result>(task));
    queue = result.catch(() => undefined);
    return result;
  }

  return {
    rate: (versions) => inTurn({ work: 'rate', versions }),
    analyse: (versions) => inTurn({ work: 'analyse', versions }),
  };
}
