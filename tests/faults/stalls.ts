import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const BEAT_MS = 20;
/** What a timer and a query take on a machine with nothing else to do. */
const ORDINARY_MS = 3;

/** How long a process has been ready to run without getting a processor. Only Linux tells. */
function queuedMs(pid) {
  try {
    return Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[1]) / 1e6;
  } catch {
    return 0;
  }
}

/**
 * Records the time that the machine withheld, by measures that the product cannot cause by being
 * slow: how late a timer and an empty query are, and how long a replica queued for a processor.
 */
export function watchStalls({ postgres, replicas }, stalls) {
  const stopping = new AbortController();
  const watching = (async () => {
    for (let from = performance.now(); !stopping.signal.aborted;) {
      const before = replicas.map(({ pid }) => [pid(), queuedMs(pid())]);
      await sleep(BEAT_MS);
      await postgres.sql`select`.catch(() => {});
      const queued = before.map(([pid, earlier]) => queuedMs(pid) - earlier);
      const to = performance.now();
      const ms = Math.min(to - from, Math.max(to - from - BEAT_MS - ORDINARY_MS, ...queued));
      if (ms >= 1) stalls.push({ from, to, ms });
      from = to;
    }
  })();
  return () => {
    stopping.abort();
    return watching;
  };
}
