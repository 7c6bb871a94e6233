// A log that was put back from an older copy has lost acknowledged events, and gives their
// positions to new ones. A checkpoint would skip those, so each is held to the id of its event.
import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Position, Recorded } from '../../domain/events.js';
import { Refusal } from '../../domain/refusal.js';
import { isTrimmable } from '../event-store/store-rules.js';

export const ROLLED_BACK =
  'The event log was rolled back: it has lost events that had been recorded. ' +
  'Nothing is served or changed until an operator has recovered it.';
export const HOW_TO_RECOVER =
  'Stop every replica, and put back the newest copy of the log that you have. Then run ' +
  '"mcp-ledger recover", which accepts the log as it is and lists the changes that it has lost.';

type KnownEvent = Pick<Recorded, 'position' | 'id' | 'stream' | 'revision'>;

async function isInLog(store: EventStore, { position, id, stream, revision }: KnownEvent) {
  const found = await store.idAt(position);
  if (found !== undefined || !isTrimmable(stream)) return found === id;
  // A health check was trimmed, and not lost, if its stream now begins after it.
  for await (const [first] of store.readStream(stream, revision)) {
    return first !== undefined && first.revision > revision && first.position > position;
  }
  return false;
}

/**
 * Release 0.1.0 kept no ids. Any one of its checkpoints may be at a trimmed check or at another
 * application's event, so they show a rollback only when none is at an event of the log.
 */
async function isAnyInLog(store: EventStore, checkpoints: readonly { position: Position }[]) {
  const positions = checkpoints.map(({ position }) => position).filter(Boolean);
  for (const position of positions) {
    // Only trimming leaves a gap in the table, whereas an offset can point inside another event.
    if (store.kind === 'postgres' && position <= ((await store.head()) ?? '')) return true;
    if ((await store.idAt(position)) !== undefined) return true;
  }
  return positions.length === 0;
}

/** Whether the log lacks `seen` or the event of any checkpoint, or ever did. It only reads. */
export async function isRolledBack(sql: Sql, store: EventStore, seen?: KnownEvent) {
  const rows = await sql<{ position: Position; event: KnownEvent | null; marked: boolean }[]>`
    select position, last_event as event, rolled_back as marked from projection_checkpoints
    union select position, last_event, false from projection_rebuilds`;
  if (rows.some(({ marked }) => marked)) return true;
  const events = [seen, ...rows.map(({ event }) => event)].flatMap((event) => event ?? []);
  const known = [...new Map(events.map((event) => [event.id, event])).values()];
  if (known.length === 0) return !(await isAnyInLog(store, rows));
  return (await Promise.all(known.map((event) => isInLog(store, event)))).includes(false);
}

/** Stops every replica's gateways and commands, now and after a restart. */
export const markRolledBack = (sql: Sql) => sql`
  update projection_checkpoints set rolled_back = true
  where name in (select name from projection_checkpoints order by name for update)`;

/**
 * The log, which refuses to be read or appended to once it has been rolled back. It is checked
 * after each read, so nothing is decided or projected from the wrong history. The latest event that
 * this process has seen counts as a checkpoint, since its caches hold that event's effects. So a
 * process that has found a rollback stays stopped after a recovery, until it is restarted.
 */
export function guardLog(sql: Sql, store: EventStore, onRollback: () => void): EventStore {
  let seen: KnownEvent | undefined;
  let isStopped = false;

  async function check(latest?: KnownEvent) {
    if (!isStopped && (await isRolledBack(sql, store, seen))) {
      onRollback();
      await markRolledBack(sql);
      isStopped = true;
    }
    if (isStopped) throw new Refusal('unavailable', 'log_rolled_back', ROLLED_BACK);
    if (latest && latest.position > (seen?.position ?? '')) seen = latest;
  }

  return {
    ...store,
    async append(stream, expectedRevision, events) {
      await check();
      const place = await store.append(stream, expectedRevision, events);
      // The append may have waited for the very restart that rolled the log back.
      await check({ ...place, stream, id: events.at(-1)?.id ?? '' }).catch((error: unknown) => {
        if (error instanceof Refusal) throw error;
      });
      return place;
    },
    async *readStream(stream, from) {
      let latest: Recorded | undefined;
      for await (const events of store.readStream(stream, from)) {
        latest = events.at(-1);
        yield events;
      }
      await check(latest);
    },
    async readAll(after, limit) {
      const events = await store.readAll(after, limit).catch(async (error: unknown) => {
        // EventStoreDB fails a read from a position that now lies inside an event.
        await check();
        throw error;
      });
      if (events.length > 0) await check(events.at(-1));
      return events;
    },
    async head() {
      const head = await store.head();
      await check();
      return head;
    },
  };
}
