import type { ISql } from 'postgres';
import {
  appendSize,
  MAX_APPEND_BYTES,
  NO_STREAM,
  type EventStore,
} from '../../application/ports/event-store.js';
import { eventsBetween } from '../event-store/reading.js';
import { isTrimmable } from '../event-store/store-rules.js';
import type { StoredEvent } from './format.js';
import { RESTORE_STREAM } from '../../domain/streams.js';
import { logMark, markLog } from './restore-marks.js';

export interface EventLoader {
  load(events: readonly StoredEvent[]): Promise<void>;
  finish(): Promise<void>;
}

/** Whole batches in the caller's transaction, where an append for each stream would be slow. */
export function loadIntoTable(tx: ISql): EventLoader {
  let position = 0;
  return {
    async load(events) {
      const rows = events.map(({ data, metadata, ...event }) => ({
        ...event,
        position: ++position,
        data: JSON.stringify(data),
        metadata: JSON.stringify(metadata),
      }));
      await tx`
        insert into events
        select * from json_populate_recordset(null::events, ${JSON.stringify(rows)}::text::json)`;
    },
    async finish() {
      await tx`update event_counter set position = ${position}`;
    },
  };
}

/** Appends in order, after however much of this backup an interrupted restore has written. */
export async function loadByAppending(store: EventStore, backup: string): Promise<EventLoader> {
  const mark = await logMark(store);
  if (mark === undefined) await markLog(store, { backup, loaded: false });
  let present = 0;
  for await (const events of eventsBetween(store, undefined, await store.head())) {
    present += events.filter(({ stream }) => stream !== RESTORE_STREAM).length;
  }

  /** EventStoreDB cannot begin a stream past revision 0, so trimmed ones are numbered afresh. */
  const renumbered = new Map<string, number>();
  function revisionOf({ stream, revision }: StoredEvent) {
    if (!isTrimmable(stream)) return revision;
    const next = (renumbered.get(stream) ?? NO_STREAM) + 1;
    renumbered.set(stream, next);
    return next;
  }

  return {
    async load(events) {
      const runs: { stream: string; after: number; bytes: number; events: StoredEvent[] }[] = [];
      for (const event of events) {
        const after = revisionOf(event) - 1;
        if (present-- > 0) continue;
        const [run, bytes] = [runs.at(-1), appendSize(event)];
        if (run?.stream === event.stream && run.bytes + bytes < MAX_APPEND_BYTES) {
          run.events.push(event);
          run.bytes += bytes;
        } else runs.push({ stream: event.stream, after, bytes, events: [event] });
      }
      for (const run of runs) await store.append(run.stream, run.after, run.events);
    },
    async finish() {
      if (!mark?.loaded) await markLog(store, { backup, loaded: true });
    },
  };
}
