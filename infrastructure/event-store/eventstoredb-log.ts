import {
  BACKWARDS,
  END,
  type RecordedEvent,
  START,
  streamNameFilter,
  TimeoutError,
  UnknownError,
} from '@eventstore/db-client';
import { StoreUnavailable } from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import type { Position } from '../../domain/events.js';
import { isPlainlyOurs } from '../../domain/streams.js';
import { firstOf, lastRecord } from './eventstoredb-calls.js';
import { type Connection, FILTER } from './eventstoredb-client.js';
import {
  findOurs,
  isOurMetadata,
  positionOf,
  type Search,
  toOffsets,
  toRecorded,
  withoutLookAlikes,
} from './eventstoredb-records.js';
import { following } from './reading.js';
import { BATCH_EVENTS, unlessAborted } from './store-rules.js';

/** The server compiles a filter anew for each read, which costs more than sending this much. */
const UNFILTERED_BYTES = 32 * 1024;

/** The server's answer to a read that starts in the middle of a record. */
const isInsideRecord = (error: unknown) =>
  error instanceof UnknownError && error.message.includes('ReadAllResult: Error');

/** The product's events in `$all`, which also holds system events and those of others. */
export function wholeLog(connection: Connection, log: Log) {
  const { client, readFiltered, call, closed } = connection;
  /** None of ours lies after `latest` up to `end`, so the server searches that part only once. */
  let tail: { latest: Position | undefined; end: RecordedEvent } | undefined;

  function noteTail(latest: Position | undefined, end: RecordedEvent) {
    tail = positionOf(end) > (latest ?? '') ? { latest, end } : undefined;
  }

  async function recordAt(position: Position) {
    const options = { ...call, fromPosition: toOffsets(position), maxCount: 1 };
    const record = await firstOf(() => client.readAll(options), connection, isInsideRecord);
    return record && positionOf(record) === position ? record : undefined;
  }

  /** What is known of the tail, unless the log has been put back to before its end. */
  async function knownTail(end: RecordedEvent) {
    const known = tail;
    if (!known) return undefined;
    const position = positionOf(known.end);
    const there = position === positionOf(end) ? end : await recordAt(position);
    return there?.id === known.end.id ? known : undefined;
  }

  /** Searches forwards, at least as far as `end`. */
  async function findAfter(after: Position | undefined, end: RecordedEvent, limit: number) {
    if (positionOf(end) <= (after ?? '')) return { events: [], ended: true };
    const distance = toOffsets(positionOf(end)).commit - (after ? toOffsets(after).commit : 0n);
    const read: Search['read'] = (maxCount, last) => {
      const fromPosition = last?.position ?? (after ? toOffsets(after) : START);
      const options = { ...call, fromPosition, maxCount } as const;
      return distance > UNFILTERED_BYTES ? readFiltered(options) : client.readAll(options);
    };
    return findOurs({ read, limit, after }, connection);
  }

  async function readAll(after: Position | undefined, limit: number) {
    // Throws for another store's position, even when there is nothing to read.
    if (after) toOffsets(after);
    const end = await lastRecord(connection);
    if (!end || limit < 1) return [];
    const known = await knownTail(end);
    const [start = '', tailEnd] = [after, known && positionOf(known.end)];
    const inTail = tailEnd !== undefined && (known?.latest ?? '') <= start && start <= tailEnd;
    const { events, ended } = await findAfter(inTail ? tailEnd : after, end, limit);
    if (ended && (inTail || events[0])) noteTail(events.at(-1)?.position ?? known?.latest, end);
    return events;
  }

  async function findLatest() {
    const backwards = { ...call, direction: BACKWARDS } as const;
    const read: Search['read'] = (maxCount, last) =>
      readFiltered({ ...backwards, fromPosition: last?.position ?? END, maxCount });
    return (await findOurs({ read, limit: 1 }, connection)).events[0]?.position;
  }

  async function head() {
    const end = await lastRecord(connection);
    if (!end) return undefined;
    const event = toRecorded(end);
    if (event && isPlainlyOurs(event)) return event.position;
    const known = await knownTail(end);
    const newer = known && (await findAfter(positionOf(known.end), end, 1)).events;
    const latest = newer?.length === 0 ? known?.latest : await findLatest();
    noteTail(latest, end);
    return latest;
  }

  async function idAt(position: Position) {
    const record = await recordAt(position);
    return isOurMetadata(record?.metadata) ? record.id : undefined;
  }

  /** Checkpoints and `caughtUp` overtake events, so neither is used. */
  async function* subscribe(after: Position | undefined, stop: AbortSignal) {
    const from = tail && tail.latest === after ? positionOf(tail.end) : after;
    const fromPosition = from ? toOffsets(from) : START;
    const filter = streamNameFilter(FILTER);
    const subscription = client.subscribeToAll({ ...call, fromPosition, filter });
    // The client can report an error after the loop below has stopped listening.
    subscription.on('error', () => {});
    const interrupt = () => subscription.destroy();
    stop.addEventListener('abort', interrupt);
    try {
      for await (const { event } of subscription) {
        const recorded = event && toRecorded(event);
        const ours = recorded ? await withoutLookAlikes([recorded], connection) : [];
        if (ours.length > 0) yield ours;
      }
      throw new Error('the server ended it');
    } catch (error) {
      // 23.10 holds 32 live events for a subscriber, so a large append drops it as "too slow".
      // That is no outage: `follow` reads the rest at once.
      if (error instanceof TimeoutError && error.message.includes('too slow')) return;
      throw new StoreUnavailable(`The subscription dropped: ${String(error)}`, { cause: error });
    } finally {
      stop.removeEventListener('abort', interrupt);
      subscription.unsubscribe().catch(() => {});
    }
  }

  /** Catches up by reading, which gives large batches and cannot be dropped for being slow. */
  async function* readOrSubscribe(after: Position | undefined, stop: AbortSignal) {
    const events = await unlessAborted(readAll(after, BATCH_EVENTS), stop);
    if (events?.length) yield events;
    else if (!stop.aborted) yield* subscribe(after, stop);
  }

  return { readAll, head, idAt, follow: following(readOrSubscribe, closed, log) };
}
