// Shares the event loop between small messages and large ones, which take long to process.

/** A message of up to this size costs about as much as the rest of its call. */
const LIGHT_BYTES = 4 * 1024;
/** One turn of the event loop processes this much of the larger messages, or a single one. */
const SLICE_BYTES = 128 * 1024;
/** A slice that took longer is followed by a rest, in which small calls run to their end. */
const LONG_SLICE_MS = 10;

let ending: Promise<void> | undefined;

/**
 * Resolves once the event loop has read all that is ready. Calls that wait for it go through each
 * later promise stage back to back, while that stage's code and tables are in the processor's
 * cache. Under load this saves a good part of a call's CPU time, and a lone call waits for nothing.
 */
const endOfTurn = () =>
  (ending ??= new Promise((resolve) =>
    setImmediate(() => {
      ending = undefined;
      resolve();
    }),
  ));

interface Job {
  readonly party: string;
  readonly bytes: number;
  /** Where `progress` would be at the job's end, if all parties were served evenly. */
  readonly due: number;
  readonly start: () => void;
}

/** Ordered by `due`, which is weighted fair queueing. */
const queue: Job[] = [];
const lastOf = new Map<string, Job>();
let progress = 0;
let isRunning = false;

/** Resolves when it is the turn of a message. A party's backlog delays only that party. */
export function turnFor(bytes: number, caller: string, server = ''): Promise<void> {
  if (bytes <= LIGHT_BYTES) return endOfTurn();
  return new Promise((start) => {
    const party = `${caller} ${server}`;
    const due = Math.max(progress, lastOf.get(party)?.due ?? 0) + bytes;
    const job = { party, bytes, due, start };
    lastOf.set(party, job);
    queue.splice(queue.findLastIndex((other) => other.due <= due) + 1, 0, job);
    if (!isRunning) runSlice();
  });
}

function runSlice() {
  isRunning = queue.length > 0;
  if (!isRunning) return;
  let began = 0;
  setImmediate(() => {
    began = performance.now();
    startJobs();
  });
  // The promise stages that the jobs set off all run between these two callbacks.
  setImmediate(() => {
    const took = performance.now() - began;
    if (took > LONG_SLICE_MS) setTimeout(runSlice, took / 2);
    else runSlice();
  });
}

function startJobs() {
  let left = SLICE_BYTES;
  for (let job = queue[0]; job && (job.bytes <= left || left === SLICE_BYTES); job = queue[0]) {
    queue.shift();
    left -= job.bytes;
    progress += job.bytes / lastOf.size;
    if (lastOf.get(job.party) === job) lastOf.delete(job.party);
    job.start();
  }
}
