import {
  BACKWARDS,
  END,
  FORWARDS,
  type RecordedEvent,
  START,
  streamNameFilter,
  UnknownError,
} from '@eventstore/db-client';
import {
  appendSize,
  type EventStore,
  StoreUnavailable,
} from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import type { Position, Recorded } from '../../domain/events.js';
import { callStore, scan } from './eventstoredb-calls.js';
import type { Connection } from './eventstoredb-client.js';
import { positionOf, toOffsets, toRecorded } from './eventstoredb-records.js';
import { backOff, BATCH_BYTES, BATCH_EVENTS, unlessAborted } from './store-rules.js';

/** A search starts with a small page, since the server sends a whole page even when cancelled. */
const FIRST_PAGE_EVENTS = 8;
/** How many events a subscription holds for a consumer that is busy. */
const LIVE_BUFFER_EVENTS = 64;
/** Spares the transfer of system streams. `toRecorded` decides what is ours. */
const STREAM_FILTER = '^[a-z]';

/** The server's answer to a read that starts in the middle of a record. */
const isInsideRecord = (error: unknown) =>
  error instanceof UnknownError && error.message.includes('ReadAllResult: Error');

/** The product's events in `$all`, which also holds system events and those of others. */
export function wholeLog(
  connection: Connection,
  log: Log,
): Pick<EventStore, 'readAll' | 'head' | 'idAt' | 'follow'> {
  const { client, call, closed } = connection;
  /** None of ours lies after `after` up to `through`, so others' events are read only once. */
  let foreign: { after: Position | undefined; through: Position } | undefined;

  /** Shows `visit` the events beyond `from`, until it returns false or they run out. */
  async function walk(
    direction: typeof FORWARDS | typeof BACKWARDS,
    from: Position | undefined,
    firstPage: number,
    visit: (event: RecordedEvent, position: Position) => boolean,
  ) {
    let cursor = from;
    let wanted = true;
    const step = (event: RecordedEvent) => {
      const position = positionOf(event);
      // A forward read starts with the event at its position.
      if (position === cursor) return true;
      cursor = position;
      return (wanted = visit(event, position));
    };
    // Throws for another store's position, which inside `callStore` would pass for an outage.
    if (from) toOffsets(from);
    for (let maxCount = firstPage; wanted; maxCount = Math.min(maxCount * 4, BATCH_EVENTS)) {
      const seen = await callStore(() => {
        const fromPosition = cursor ? toOffsets(cursor) : direction === FORWARDS ? START : END;
        return scan(
          client.readAll({ ...call, direction, fromPosition, maxCount }),
          step,
          connection,
        );
      }, connection);
      if (seen < maxCount) return;
    }
  }

  async function readAll(after: Position | undefined, limit: number) {
    const events: Recorded[] = [];
    if (limit < 1) return events;
    let bytes = 0;
    let through: Position | undefined;
    const from = foreign && foreign.after === after ? foreign.through : after;
    await walk(FORWARDS, from, Math.max(limit + 1, FIRST_PAGE_EVENTS), (event, position) => {
      through = position;
      const recorded = toRecorded(event);
      if (!recorded) return true;
      bytes += appendSize(recorded);
      return events.push(recorded) < limit && bytes < BATCH_BYTES;
    });
    const last = events.at(-1)?.position ?? after;
    if (through && through !== last) foreign = { after: last, through };
    return events;
  }

  async function head() {
    const known = foreign;
    let through: Position | undefined;
    let latest: Position | undefined;
    await walk(BACKWARDS, undefined, FIRST_PAGE_EVENTS, (event, position) => {
      through ??= position;
      if (toRecorded(event)) latest = position;
      else if (position === known?.through) latest = known.after;
      else return true;
      return false;
    });
    if (through && through !== latest) foreign = { after: latest, through };
    return latest;
  }

  async function idAt(position: Position) {
    const options = { ...call, fromPosition: toOffsets(position), maxCount: 1 };
    let id: string | undefined;
    const keep = (event: RecordedEvent) => {
      if (positionOf(event) === position) id = toRecorded(event)?.id;
      return false;
    };
    const read = () =>
      scan(client.readAll(options), keep, connection).catch((error: unknown) => {
        if (!isInsideRecord(error)) throw error;
      });
    await callStore(read, connection);
    return id;
  }

  /** Ends only with an error. Checkpoints and `caughtUp` overtake events, so neither is used. */
  async function* subscribe(after: Position | undefined, stop: AbortSignal) {
    const subscription = client.subscribeToAll(
      {
        ...call,
        fromPosition: after ? toOffsets(after) : START,
        filter: streamNameFilter({ regex: STREAM_FILTER }),
      },
      { highWaterMark: LIVE_BUFFER_EVENTS },
    );
    // The client can report an error after the loop below has stopped listening.
    subscription.on('error', () => {});
    const interrupt = () => subscription.destroy();
    stop.addEventListener('abort', interrupt);
    try {
      for await (const first of subscription) {
        const events: Recorded[] = [];
        let bytes = 0;
        for (let next: typeof first | null = first; next;) {
          const recorded = next.event && toRecorded(next.event);
          if (recorded) events.push(recorded);
          bytes += recorded ? appendSize(recorded) : 0;
          const full = bytes >= BATCH_BYTES || events.length >= BATCH_EVENTS;
          next = full ? null : (subscription.read() as typeof first | null);
        }
        if (events.length > 0) yield events;
      }
      throw new Error('the server ended it');
    } catch (error) {
      throw new StoreUnavailable(`The subscription dropped: ${String(error)}`, { cause: error });
    } finally {
      stop.removeEventListener('abort', interrupt);
      subscription.unsubscribe().catch(() => {});
    }
  }

  /** Catches up by reading, which gives large batches and cannot be dropped for being slow. */
  async function* catchUpAndSubscribe(after: Position | undefined, stop: AbortSignal) {
    let position = after;
    for (;;) {
      const events = await unlessAborted(readAll(position, BATCH_EVENTS), stop);
      if (!events?.length) break;
      position = events.at(-1)?.position;
      yield events;
    }
    if (!stop.aborted) yield* subscribe(position, stop);
  }

  async function* follow(after: Position | undefined, signal: AbortSignal) {
    const stop = AbortSignal.any([signal, closed]);
    let position = after;
    let failures = 0;
    while (!stop.aborted) {
      try {
        for await (const events of catchUpAndSubscribe(position, stop)) {
          if (stop.aborted) return;
          failures = 0;
          position = events.at(-1)?.position;
          yield events;
        }
      } catch (err) {
        if (stop.aborted) return;
        if (!(err instanceof StoreUnavailable)) throw err;
        if (failures++ === 0) log.warn({ err }, 'Cannot follow the event log; retrying');
        await backOff(failures, stop);
      }
    }
  }

  return { readAll, head, idAt, follow };
}
