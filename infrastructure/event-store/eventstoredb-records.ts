// Which of EventStoreDB's records are ours. docs/storage.md gives the rule and its reasons.
import type { Position as Offsets, RecordedEvent } from '@eventstore/db-client';
import { appendSize } from '../../application/ports/event-store.js';
import type { EventMetadata, Position, Recorded } from '../../domain/events.js';
import { isPlainlyOurs } from '../../domain/streams.js';
import { callStore, firstOf, scan, type Read } from './eventstoredb-calls.js';
import type { Connection } from './eventstoredb-client.js';
import { BATCH_BYTES, BATCH_EVENTS, isStreamName } from './store-rules.js';

/** This many digits hold any 64-bit offset. */
const DIGITS = 20;

const pad = (offset: bigint) => String(offset).padStart(DIGITS, '0');

export const toPosition = ({ commit, prepare }: Offsets): Position =>
  `${pad(commit)}/${pad(prepare)}`;

export function toOffsets(position: Position): Offsets {
  const [, commit, prepare] = /^(\d{20})\/(\d{20})$/.exec(position) ?? [];
  if (!commit || !prepare) throw new TypeError(`Not a position in EventStoreDB: ${position}`);
  return { commit: BigInt(commit), prepare: BigInt(prepare) };
}

export function positionOf({ position }: RecordedEvent): Position {
  if (!position) throw new Error('EventStoreDB gave no position: version 23.10 or later is needed');
  return toPosition(position);
}

export function isOurMetadata(metadata: unknown): metadata is EventMetadata {
  const { version, actor, at, requestId } = (metadata ?? {}) as Partial<EventMetadata>;
  return typeof version === 'number' && [actor, at, requestId].every((x) => typeof x === 'string');
}

/** The record as an event, provided that it has our metadata and one of our stream names. */
export function toRecorded(event: RecordedEvent): Recorded | undefined {
  const { id, streamId: stream, type, data, metadata } = event;
  if (!event.isJson || !isStreamName(stream) || !isOurMetadata(metadata)) return undefined;
  const revision = Number(event.revision);
  return { id, stream, revision, position: positionOf(event), type, data, metadata };
}

/** An event that is not plainly ours counts only in a stream that we had begun. */
export async function withoutLookAlikes(events: Recorded[], connection: Connection) {
  const { client, call } = connection;
  const doubtful = events.filter((event) => event.revision > 0 && !isPlainlyOurs(event));
  const begunAt = new Map<string, number>();
  for (const stream of new Set(doubtful.map((event) => event.stream))) {
    const read = () => client.readStream(stream, { ...call, maxCount: 1 });
    const record = await firstOf(read, connection);
    const first = record && toRecorded(record);
    if (first && isPlainlyOurs(first)) begunAt.set(stream, first.revision);
  }
  return events.filter(
    (event) => isPlainlyOurs(event) || event.revision > (begunAt.get(event.stream) ?? Infinity),
  );
}

export interface Search {
  /** Opens the first page, and then each that goes on from the `last` record seen. */
  readonly read: (maxCount: number, last: RecordedEvent | undefined) => Read;
  readonly limit: number;
  /** The position of an event that the first page may start with, and that is not wanted. */
  readonly after?: Position | undefined;
}

/** Our next events, up to the limit or a batch's size. `ended` says that there are no more. */
export async function findOurs({ read, limit, after }: Search, connection: Connection) {
  const events: Recorded[] = [];
  let [cursor, bytes] = [after, 0];
  let last: RecordedEvent | undefined;
  // Pages start small, since the server sends a whole page even when it is cancelled.
  for (let maxCount = limit + 1; ; maxCount = Math.min(maxCount * 4, BATCH_EVENTS)) {
    const page: Recorded[] = [];
    let certain = events.length;
    const isFull = () => certain >= limit || bytes >= BATCH_BYTES;
    const visit = (record: RecordedEvent) => {
      const position = positionOf(record);
      if (position === cursor) return true;
      [cursor, last] = [position, record];
      const event = toRecorded(record);
      if (!event) return true;
      page.push(event);
      bytes += appendSize(event);
      if (isPlainlyOurs(event)) certain++;
      return !isFull();
    };
    const seen = await callStore(() => scan(read(maxCount, last), visit, connection), connection);
    events.push(...(await withoutLookAlikes(page, connection)));
    const ended = !isFull() && seen < maxCount && events.length <= limit;
    if (events.length === 0) bytes = 0;
    if (ended || events.length >= limit || bytes >= BATCH_BYTES) {
      return { events: events.slice(0, limit), ended, last };
    }
  }
}
