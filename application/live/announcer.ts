import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Announcement } from '../../domain/live/announcements.js';
import { TOPICS, type Topic } from '../../domain/live/updates.js';
import type { Broadcast } from '../ports/broadcast.js';

const GATHER_MS = 500;
/** So many announcements fit one broadcast, whatever their slugs. */
const IN_ONE_MESSAGE = 25;

const messageSchema = z.object({
  from: z.string(),
  all: z.array(
    z.object({
      // A later release may have more topics.
      topic: z.enum(Object.keys(TOPICS) as Topic[]).catch('anything'),
      server: z.string().optional(),
      team: z.string().optional(),
      person: z.string().optional(),
      everyone: z.boolean().optional(),
    }),
  ),
});

function parsed(message: string) {
  try {
    return messageSchema.parse(JSON.parse(message));
  } catch {
    return undefined;
  }
}

export type Announcer = ReturnType<typeof createAnnouncer>;

/** Tells every replica of changes that are not in the log. However many, they go twice a second. */
export function createAnnouncer(broadcast: Broadcast) {
  const self = randomUUID();
  const gathered = new Map<string, Announcement>();
  let timer: NodeJS.Timeout | undefined;
  let hearHere: ((announcements: readonly Announcement[]) => void) | undefined;

  function send() {
    const all = [...gathered.values()];
    gathered.clear();
    timer = undefined;
    hearHere?.(all);
    while (all.length > 0) {
      broadcast.send(JSON.stringify({ from: self, all: all.splice(0, IN_ONE_MESSAGE) }));
    }
  }

  return {
    /** Call it once the change is stored. */
    announce(this: void, announcement: Announcement) {
      gathered.set(JSON.stringify(announcement), announcement);
      timer ??= setTimeout(send, GATHER_MS).unref();
    },
    listen(hear: (announcements: readonly Announcement[]) => void) {
      hearHere = hear;
      broadcast.listen((message) => {
        const heard = parsed(message);
        if (heard && heard.from !== self) hear(heard.all);
      });
    },
    close: () => clearTimeout(timer),
  };
}
