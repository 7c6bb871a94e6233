import type { ISql } from 'postgres';
import {
  appendSize,
  MAX_APPEND_BYTES,
  NO_STREAM,
  type EventStore,
} from '../../application/ports/event-store.js';
import type { EventMetadata } from '../../domain/events.js';
import { RESTORE_STREAM } from '../../domain/streams.js';
import { eventsBetween } from '../event-store/reading.js';
import { isTrimmable } from '../event-store/store-rules.js';
import type { StoredEvent } from './format.js';
import { logMark, markLog } from './restore-marks.js';

/** Reads pass over a filler, which lacks our metadata. Its fixed id lets a restore repeat it. */
const FILLER = {
  id: '00000000-0000-4000-8000-000000000000',
  type: 'LeftOut',
  data: {},
  metadata: {} as EventMetadata,
};

export interface EventLoader {
  load(events: readonly StoredEvent[]): Promise<void>;
  finish(): Promise<void>;
}

/** Inserts whole batches in the caller's transaction, since an append for each stream is slow. */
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

  /**
   * EventStoreDB cannot skip a revision. Trimmed streams are numbered afresh, but an audit entry
   * names its revision, so a gap that foreign events left is filled with others.
   */
  const reached = new Map<string, number>();
  function withFillers(event: StoredEvent): StoredEvent[] {
    const next = (reached.get(event.stream) ?? NO_STREAM) + 1;
    const revision = isTrimmable(event.stream) ? next : event.revision;
    reached.set(event.stream, revision);
    const filler = (_: unknown, n: number) => ({ ...event, ...FILLER, revision: next + n });
    return present-- > 0
      ? []
      : [...Array.from({ length: revision - next }, filler), { ...event, revision }];
  }

  return {
    async load(events) {
      const runs: { stream: string; after: number; bytes: number; events: StoredEvent[] }[] = [];
      for (const event of events.flatMap(withFillers)) {
        const [run, bytes] = [runs.at(-1), appendSize(event)];
        if (run?.stream === event.stream && run.bytes + bytes < MAX_APPEND_BYTES) {
          run.events.push(event);
          run.bytes += bytes;
        } else
          runs.push({ stream: event.stream, after: event.revision - 1, bytes, events: [event] });
      }
      for (const run of runs) await store.append(run.stream, run.after, run.events);
    },
    async finish() {
      if (!mark?.loaded) await markLog(store, { backup, loaded: true });
    },
  };
}
