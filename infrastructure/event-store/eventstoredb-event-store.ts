import {
  type AppendResult,
  BACKWARDS,
  END,
  type EventData,
  FORWARDS,
  MaxAppendSizeExceededError,
  NO_STREAM as STREAM_IS_NEW,
  StreamDeletedError,
  WrongExpectedVersionError,
} from '@eventstore/db-client';
import {
  AppendTooLarge,
  type EventStore,
  type NewEvent,
  NO_STREAM,
  RevisionConflict,
  StoreUnavailable,
} from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import { conflict } from '../../domain/refusal.js';
import { firstOf, writeToStore } from './eventstoredb-calls.js';
import { createClient } from './eventstoredb-client.js';
import { wholeLog } from './eventstoredb-log.js';
import { findOurs, positionOf, type Search, toPosition } from './eventstoredb-records.js';
import { BATCH_EVENTS, checkAppend, checkTrim, isStreamName } from './store-rules.js';

const toEventData = ({ id, type, data, metadata }: NewEvent) =>
  ({ id, type, data, metadata, contentType: 'application/json' }) as unknown as EventData;

const streamTaken = (stream: string) =>
  conflict(
    'stream_taken',
    `Another application has used the stream "${stream}" in EventStoreDB. Choose another slug.`,
  );

/** The log in EventStoreDB. It connects on first use; a malformed `url` throws at once. */
export function connectEventStoreDb(url: string, log: Log): EventStore {
  const connection = createClient(url);
  const { client, call } = connection;
  const writeCall = { ...call, deadline: connection.timeoutMs };

  function find(stream: string, from: number | typeof END, limit: number) {
    const direction = from === END ? BACKWARDS : FORWARDS;
    const read: Search['read'] = (maxCount, last) => {
      const fromRevision = last?.revision ?? (from === END ? END : BigInt(from));
      return client.readStream(stream, { ...call, direction, fromRevision, maxCount });
    };
    return findOurs({ read, limit }, connection);
  }

  const readLast = async (stream: string) =>
    isStreamName(stream) ? (await find(stream, END, 1)).events[0] : undefined;

  /**
   * The revision of the last foreign event in a run that directly follows `expected`. Such a run
   * must not stop a withdrawal. The revision that a conflict names is no guide, since it may be
   * that of an event of ours that cannot be read yet.
   */
  async function pastForeignEvents(stream: string, expected: number) {
    const { events, last } = await find(stream, expected + 1, 1);
    if (expected === NO_STREAM && last && !events[0]) throw streamTaken(stream);
    const revision = events[0] ? events[0].revision - 1 : Number(last?.revision ?? expected);
    if (revision > expected) return revision;
    throw new RevisionConflict(`${stream} is not at revision ${expected}`);
  }

  async function write(
    stream: string,
    expected: number,
    events: readonly NewEvent[],
  ): Promise<AppendResult> {
    const data = events.map(toEventData);
    const options = {
      ...writeCall,
      expectedRevision: expected === NO_STREAM ? STREAM_IS_NEW : BigInt(expected),
    } as const;
    try {
      return await writeToStore(() => client.appendToStream(stream, data, options), connection);
    } catch (error) {
      if (error instanceof WrongExpectedVersionError) {
        return write(stream, await pastForeignEvents(stream, expected), events);
      }
      if (error instanceof StreamDeletedError) throw streamTaken(stream);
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
      const options = { ...call, fromRevision: nextExpectedRevision, maxCount: 1 };
      const last = await firstOf(() => client.readStream(stream, options), connection);
      if (!last) throw new StoreUnavailable(`Revision ${revision} of ${stream} cannot be read yet`);
      return { revision, position: positionOf(last) };
    },

    async *readStream(stream, from = 0) {
      if (!isStreamName(stream)) return;
      for (let next = Math.max(from, 0); ;) {
        const { events, ended } = await find(stream, next, BATCH_EVENTS);
        const last = events.at(-1);
        if (last) yield events;
        if (!last || ended) return;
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
