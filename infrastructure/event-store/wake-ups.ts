import type { Log } from '../../application/ports/log.js';
import type { Database } from '../database/database.js';

const CHANNEL = 'mcp_ledger_events';
/** Bounds the delay when notifications are lost, or never arrive, as behind some poolers. */
const POLL_INTERVAL_MS = 1000;

/** Tells the followers of the Postgres log, in every process, that it may have grown. */
export function createWakeUps({ sql, embedded }: Database, log: Log) {
  const sleepers = new Set<() => void>();
  let count = 0;
  let listening: Promise<{ unlisten(): Promise<void> } | undefined> | undefined;
  let notifying = false;
  let notifyAgain = false;

  function wake() {
    count++;
    for (const sleeper of sleepers) sleeper();
  }

  /** The driver listens again after a lost connection, and then calls `wake`. */
  function listen() {
    listening ??= sql.listen(CHANNEL, wake, wake).catch((err: unknown) => {
      log.debug({ err }, 'Cannot listen for events; polling');
      listening = undefined;
      return undefined;
    });
  }

  /** Apart from the append, so that it is not delayed and a burst shares few notifications. */
  async function notify() {
    notifyAgain = true;
    if (notifying) return;
    notifying = true;
    while (notifyAgain) {
      notifyAgain = false;
      await sql.notify(CHANNEL, '').catch(() => {});
    }
    notifying = false;
  }

  return {
    /** Take this before reading and give it to `after`, so that no wake-up falls in between. */
    mark: () => count,

    appended() {
      wake();
      if (!embedded) void notify();
    },

    after(mark: number, signal: AbortSignal): Promise<void> {
      if (mark !== count || signal.aborted) return Promise.resolve();
      if (!embedded) listen();
      return new Promise((resolve) => {
        const timer = setTimeout(finish, POLL_INTERVAL_MS);
        function finish() {
          clearTimeout(timer);
          sleepers.delete(finish);
          signal.removeEventListener('abort', finish);
          resolve();
        }
        sleepers.add(finish);
        signal.addEventListener('abort', finish);
      });
    },

    /** Does not wait, since the server may be frozen; closing the database ends the connection. */
    close() {
      void listening?.then((listener) => listener?.unlisten());
    },
  };
}
