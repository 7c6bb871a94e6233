import type { Log } from '../../application/ports/log.js';
import { createBell } from '../../domain/bell.js';
import type { Database } from '../database/database.js';

const CHANNEL = 'mcp_ledger_events';
/** Bounds the delay when notifications are lost, or never arrive, as behind some poolers. */
const POLL_INTERVAL_MS = 1000;

/** Tells the followers of the Postgres log, in every process, that it may have grown. */
export function createWakeUps({ sql, embedded }: Database, log: Log) {
  const bell = createBell();
  let listening: Promise<{ unlisten(): Promise<void> } | undefined> | undefined;
  let notifying = false;
  let notifyAgain = false;

  /** The driver listens again after a lost connection, and then rings the bell. */
  function listen() {
    listening ??= sql.listen(CHANNEL, bell.ring, bell.ring).catch((err: unknown) => {
      log.debug({ err }, 'Cannot listen for events; polling');
      listening = undefined;
      return undefined;
    });
  }

  /** Runs apart from appends, so that they are not delayed and a burst shares few notifications. */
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
    /** Call this before a read and its result afterwards, so that no wake-up falls in between. */
    expect() {
      if (!embedded) listen();
      const wait = bell.listen();
      return () => wait(POLL_INTERVAL_MS);
    },

    appended() {
      bell.ring();
      if (!embedded) void notify();
    },

    /** Does not wait, since the server may be frozen; closing the database ends the connection. */
    close() {
      bell.ring();
      void listening?.then((listener) => listener?.unlisten());
    },
  };
}
