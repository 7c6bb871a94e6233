import type { Announcement } from '../../domain/live/announcements.js';
import { pause } from '../pause.js';
import type { Log } from '../ports/log.js';
import type { Announcer } from './announcer.js';
import { followLog, type Following } from './follow-log.js';

const LOOK_EVERY_MS = 100;

interface Listener {
  readonly hear: (announcements: readonly Announcement[]) => void;
  /** Nothing more will be heard: the replica is stopping, or cannot follow its storage. */
  readonly onEnd: () => void;
}

export type Feed = ReturnType<typeof createFeed>;

/** All that changes, for any number of listeners at the cost of one, and at none without any. */
export function createFeed(following: Following, announcer: Announcer, log: Log) {
  const listeners = new Set<Listener>();
  const stopping = new AbortController();
  let begun: Promise<void> | undefined;
  let running: Promise<void> | undefined;

  function tell(announcements: readonly Announcement[]) {
    const distinct = [...new Map(announcements.map((it) => [JSON.stringify(it), it])).values()];
    if (distinct.length > 0) for (const { hear } of listeners) hear(distinct);
  }
  announcer.listen(tell);

  function end() {
    begun = undefined;
    for (const { onEnd } of listeners) onEnd();
    listeners.clear();
  }

  async function run(look: () => Promise<Announcement[]>) {
    try {
      while (listeners.size > 0 && !stopping.signal.aborted) {
        tell(await look());
        await pause(LOOK_EVERY_MS, stopping.signal);
      }
    } catch (err) {
      log.warn({ err }, 'Updates cannot be followed');
    }
    end();
  }

  async function begin() {
    try {
      running = run(await followLog(following));
    } catch (error) {
      end();
      throw error;
    }
  }

  return {
    /** Once this resolves, `listener` hears of all that a read begun afterwards does not show. */
    async join(listener: Listener) {
      listeners.add(listener);
      await (begun ??= begin());
    },
    leave: (listener: Listener) => void listeners.delete(listener),
    async stop() {
      stopping.abort();
      end();
      await running;
    },
  };
}
