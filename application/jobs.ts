import { pause } from './pause.js';
import { LONGEST_LEASE_MS, type Leases } from './ports/leases.js';
import type { Log } from './ports/log.js';

const SHORTEST_LEASE_MS = 3000;

/** How often jobs run that only tidy up. */
export const UPKEEP_MS = 600_000;

/** Work that one replica repeats. Runs never overlap, and should end early on `signal`. */
export interface Job {
  readonly name: string;
  /** The time from the start of one run to the start of the next. 0 turns the job off. */
  readonly everyMs: number;
  readonly run: (signal: AbortSignal) => Promise<void>;
}

export const job = (name: string, everyMs: number, run: Job['run']) => ({ name, everyMs, run });

/** Runs a job whenever this replica holds its lease, beginning at once. Gives a way to stop. */
export function startJob({ name, everyMs, run }: Job, leases: Leases, log: Log) {
  const leaseMs = Math.min(Math.max(everyMs, SHORTEST_LEASE_MS), LONGEST_LEASE_MS);
  const stopping = new AbortController();

  async function repeat(signal: AbortSignal) {
    while (!signal.aborted) {
      const started = performance.now();
      await run(signal).catch((err: unknown) => log.error({ err, job: name }, 'A job failed'));
      await pause(started + everyMs - performance.now(), signal);
    }
  }

  async function contend() {
    let term: AbortController | undefined;
    let running: Promise<void> = Promise.resolve();
    while (!stopping.signal.aborted) {
      if (!(await leases.hold(name, leaseMs).catch(() => false))) {
        term?.abort();
        term = undefined;
      } else if (term === undefined) {
        const { signal } = (term = new AbortController());
        running = running.then(() => repeat(signal));
      }
      await pause(leaseMs / 3, stopping.signal);
    }
    term?.abort();
    await running;
    await leases.release(name).catch(() => undefined);
  }

  const contending = contend();
  return () => {
    stopping.abort();
    return contending;
  };
}
