// A log that was put back from an older copy has lost acknowledged events, and gives their
// positions to new ones. A checkpoint would skip those, so each is held to the id of its event.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Position, Recorded } from '../../domain/events.js';
import { Refusal } from '../../domain/refusal.js';
import { createSharedRuns } from '../../domain/shared-runs.js';
import { isTrimmable } from '../event-store/store-rules.js';

export const ROLLED_BACK =
  'The event log was rolled back: it has lost events that had been recorded. ' +
  'Nothing is served or changed until an operator has recovered it.';
export const HOW_TO_RECOVER =
  'Stop every replica, and put back the newest copy of the log that you have. Then run ' +
  '"mcp-ledger recover", which accepts the log as it is and lists the changes that it has lost.';

const IN_DOUBT =
  'The event log lacks an event that had been recorded, so it may have been rolled back. ' +
  'Nothing is served or changed unless that event is found again.';

/** A new leader of EventStoreDB can take a moment to read an event that has been written. */
const MISSING = { forMs: 3000, lookEveryMs: 200 } as const;

type KnownEvent = Pick<Recorded, 'position' | 'id' | 'stream' | 'revision'>;
/** An event that is only `missing` may yet be found. */
type Loss = 'certain' | 'missing' | undefined;

async function lossOfEvent(
  store: EventStore,
  { position, id, stream, revision }: KnownEvent,
): Promise<Loss> {
  const found = await store.idAt(position);
  if (found !== undefined) return found === id ? undefined : 'certain';
  if (!isTrimmable(stream)) return 'missing';
  // A health check was trimmed, and not lost, if its stream now begins after it.
  for await (const [first] of store.readStream(stream, revision)) {
    if (first && first.revision > revision && first.position > position) return undefined;
    break;
  }
  return 'missing';
}

/**
 * Release 0.1.0 moves checkpoints without ids. One may be at a trimmed check, or past our head at
 * another application's event. In EventStoreDB it may also point inside an event, which shows only
 * when no checkpoint at all is at one.
 */
async function lacksPosition(store: EventStore, positions: Position[], hasIds: boolean) {
  if (positions.length === 0) return false;
  const head = (await store.head()) ?? '';
  const ids = await Promise.all(positions.map((position) => store.idAt(position)));
  const empty = positions.filter((_, index) => ids[index] === undefined);
  if (empty.some((position) => position > head)) return true;
  return store.kind === 'eventstoredb' && !hasIds && empty.length === positions.length;
}

/** Whether the log lacks `seen` or an event that the database names, or ever did. It only reads. */
export async function lossIn(sql: Sql, store: EventStore, seen?: KnownEvent): Promise<Loss> {
  const rows = await sql<{ position: Position; event: KnownEvent | null; marked: boolean }[]>`
    select position, last_event as event, rolled_back as marked from projection_checkpoints
    union select position, last_event, false from projection_rebuilds
    union select '', last_event, false from log_identity`;
  if (rows.some(({ marked }) => marked)) return 'certain';
  const events = [seen, ...rows.map(({ event }) => event)].flatMap((event) => event ?? []);
  const known = [...new Map(events.map((event) => [event.id, event])).values()];
  const losses = await Promise.all(known.map((event) => lossOfEvent(store, event)));
  if (losses.some(Boolean)) return losses.includes('certain') ? 'certain' : 'missing';
  const withoutId = rows.filter(({ position, event }) => position > (event?.position ?? ''));
  const positions = withoutId.map(({ position }) => position);
  return (await lacksPosition(store, positions, known.length > 0)) ? 'missing' : undefined;
}

/** Whether the log has a loss that is certain, or that lasts. It only reads. */
export async function isRolledBack(sql: Sql, store: EventStore, seen?: KnownEvent) {
  for (const began = performance.now(); ; await sleep(MISSING.lookEveryMs)) {
    const isOverdue = performance.now() - began > MISSING.forMs;
    const loss = await lossIn(sql, store, seen);
    if (loss !== 'missing' || isOverdue) return loss !== undefined;
  }
}

/** Stops every replica's gateways and commands, now and after a restart. */
export const markRolledBack = (sql: Sql) => sql`
  update projection_checkpoints set rolled_back = true
  where name in (select name from projection_checkpoints order by name for update)`;

/**
 * The log, which refuses to be read or appended to while it lacks an event. It is checked after
 * each read, so nothing is decided or projected from the wrong history. The latest event that this
 * process has seen counts as a checkpoint, since its caches hold that event's effects. So a process
 * that has found a rollback stays closed after a recovery, until it is restarted.
 */
export function guardLog(sql: Sql, store: EventStore, setClosed: (isClosed: boolean) => void) {
  let seen: KnownEvent | undefined;
  let refusal: string | undefined;
  let judging: Promise<void> | undefined;

  function refuseWith(message: string | undefined) {
    refusal = message;
    setClosed(message !== undefined);
  }

  /** Records a rollback for good, or opens the log again. */
  async function judge() {
    const isLost = await isRolledBack(sql, store, seen);
    refuseWith(isLost ? ROLLED_BACK : undefined);
    if (isLost) await markRolledBack(sql);
    else judging = undefined;
  }

  /** A look that begins after a read or an append vouches for it, so those at once share one. */
  const looks = createSharedRuns(() => lossIn(sql, store, seen));

  async function check(latest?: KnownEvent) {
    if (!refusal && (await looks.run())) refuseWith(refusal ?? IN_DOUBT);
    if (refusal) {
      // After an outage, the next check judges again.
      judging ??= judge().catch(() => (judging = undefined));
      throw new Refusal('unavailable', 'log_rolled_back', refusal);
    }
    if (latest && latest.position > (seen?.position ?? '')) seen = latest;
  }

  /** Stores the latest event seen, for when no checkpoint names it. An outage is passed over. */
  async function rememberLatest() {
    if (seen === undefined) return;
    const { position, id, stream, revision } = seen;
    await sql`
      update log_identity set last_event = ${sql.json({ position, id, stream, revision })}
      where coalesce(last_event->>'position', '') collate "C" < ${position}`.catch(() => {});
  }

  const guarded: EventStore = {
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
  return Object.assign(guarded, { rememberLatest });
}
