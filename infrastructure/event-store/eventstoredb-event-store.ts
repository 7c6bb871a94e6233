import {
  BACKWARDS,
  END,
  type EventData,
  MaxAppendSizeExceededError,
  NO_STREAM as STREAM_IS_NEW,
  type ReadStreamOptions,
  type RecordedEvent,
  WrongExpectedVersionError,
} from '@eventstore/db-client';
import {
  appendSize,
  AppendTooLarge,
  type EventStore,
  type NewEvent,
  NO_STREAM,
  RevisionConflict,
  StoreUnavailable,
} from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import type { Recorded } from '../../domain/events.js';
import { callStore, scan, writeToStore } from './eventstoredb-calls.js';
import { createClient } from './eventstoredb-client.js';
import { wholeLog } from './eventstoredb-log.js';
import { toPosition, toRecorded } from './eventstoredb-records.js';
import { BATCH_BYTES, BATCH_EVENTS, checkAppend, checkTrim, isStreamName } from './store-rules.js';

const toEventData = ({ id, type, data, metadata }: NewEvent) =>
  ({ id, type, data, metadata, contentType: 'application/json' }) as unknown as EventData;

/** No decision may rest on a stream that something else also writes to. */
function ours(event: RecordedEvent): Recorded {
  const recorded = toRecorded(event);
  if (recorded) return recorded;
  throw new Error(`Event ${event.revision} of ${event.streamId} was not written by mcp-ledger`);
}

/** The log in EventStoreDB. It connects on first use; a malformed `url` throws at once. */
export function connectEventStoreDb(url: string, log: Log): EventStore {
  const connection = createClient(url);
  const { client, call } = connection;
  const writeCall = { ...call, deadline: connection.timeoutMs };

  async function readPage(stream: string, options: ReadStreamOptions) {
    const { events, bytes } = await callStore(async () => {
      const page = { events: [] as RecordedEvent[], bytes: 0 };
      const keep = (event: RecordedEvent) => {
        const recorded = toRecorded(event);
        page.events.push(event);
        page.bytes += recorded ? appendSize(recorded) : 0;
        return page.bytes < BATCH_BYTES;
      };
      await scan(client.readStream(stream, { ...call, ...options }), keep, connection);
      return page;
    }, connection);
    return { events: events.map(ours), full: bytes >= BATCH_BYTES };
  }

  async function readLast(stream: string) {
    if (!isStreamName(stream)) return undefined;
    const page = await readPage(stream, { direction: BACKWARDS, fromRevision: END, maxCount: 1 });
    return page.events[0];
  }

  async function write(stream: string, expected: number, events: readonly NewEvent[]) {
    const data = events.map(toEventData);
    const options = {
      ...writeCall,
      expectedRevision: expected === NO_STREAM ? STREAM_IS_NEW : BigInt(expected),
    } as const;
    try {
      return await writeToStore(() => client.appendToStream(stream, data, options), connection);
    } catch (error) {
      if (error instanceof WrongExpectedVersionError) {
        throw new RevisionConflict(`${stream} is not at revision ${expected}`);
      }
      if (error instanceof MaxAppendSizeExceededError) {
        throw new AppendTooLarge(`EventStoreDB takes at most ${error.maxAppendSize} bytes at once`);
      }
      throw error;
    }
  }

  return {
    kind: 'eventstoredb',
    ...wholeLog(connection, log),

    async append(stream, expectedRevision, events) {
      checkAppend(stream, expectedRevision, events);
      const { nextExpectedRevision, position } = await write(stream, expectedRevision, events);
      const revision = Number(nextExpectedRevision);
      if (position) return { revision, position: toPosition(position) };
      // The answer to a repeated append may leave the position out.
      const page = await readPage(stream, { fromRevision: nextExpectedRevision, maxCount: 1 });
      const [last] = page.events;
      if (!last) throw new StoreUnavailable(`Revision ${revision} of ${stream} cannot be read yet`);
      return { revision, position: last.position };
    },

    async *readStream(stream, from = 0) {
      if (!isStreamName(stream)) return;
      for (let next = Math.max(from, 0); ;) {
        const options = { fromRevision: BigInt(next), maxCount: BATCH_EVENTS };
        const { events, full } = await readPage(stream, options);
        const last = events.at(-1);
        if (!last) return;
        const more = full || events.length === BATCH_EVENTS;
        yield events;
        if (!more) return;
        next = last.revision + 1;
      }
    },

    readLast,

    async trim(stream, before) {
      checkTrim(stream);
      const truncateBefore = Math.min(before, (await readLast(stream))?.revision ?? 0);
      if (truncateBefore <= 0) return;
      // Setting it twice does no harm, so this is the one write with no expected revision.
      const truncate = () => client.setStreamMetadata(stream, { truncateBefore }, writeCall);
      await writeToStore(truncate, connection);
    },

    async close() {
      connection.close();
    },
  };
}
