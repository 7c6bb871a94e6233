import type { Event, EventMetadata, Position, Recorded } from '../../domain/events.js';

/** EventStoreDB's default limit, which every adapter enforces. */
export const MAX_APPEND_BYTES = 1024 * 1024;

/** The expected revision of a stream that must not exist yet. */
export const NO_STREAM = -1;

export interface NewEvent extends Event {
  /** A UUID, made once for each decision so that an append can be repeated safely. */
  readonly id: string;
  readonly metadata: EventMetadata;
}

/** What an event counts towards `MAX_APPEND_BYTES`. */
export const appendSize = ({ type, data, metadata }: NewEvent) =>
  Buffer.byteLength(JSON.stringify(data)) +
  Buffer.byteLength(JSON.stringify(metadata)) +
  2 * type.length;

/** A store writes only streams with our names, and reads pass over what others have written. */
export interface EventStore {
  readonly kind: 'postgres' | 'eventstoredb';

  /**
   * Writes all of `events` after `expectedRevision`, or none, and gives the last one's place.
   * Repeating an append that went through succeeds and writes nothing, and the adapter does so
   * itself, a bounded number of times, when an outcome is unknown. Foreign events in the stream
   * are no conflict, and leave a gap in our revisions. A stream that another began is refused.
   */
  append(
    stream: string,
    expectedRevision: number,
    events: readonly NewEvent[],
  ): Promise<{ revision: number; position: Position }>;

  /** A stream's events from revision `from`, inclusive, in batches. Nothing for a missing one. */
  readStream(stream: string, from?: number): AsyncIterable<Recorded[]>;

  /** A stream's latest event, at the same cost however long the stream. */
  readLast(stream: string): Promise<Recorded | undefined>;

  /**
   * The next events after `after` (from the start without it), in commit order: at most `limit`,
   * and fewer when they are large. Empty only when nothing later had been acknowledged to any
   * writer when the call began.
   */
  readAll(after: Position | undefined, limit: number): Promise<Recorded[]>;

  /** The position of the latest event. */
  head(): Promise<Position | undefined>;

  /**
   * The id of our event at exactly `position`. Nothing if the log has no such event: it was rolled
   * back, or the event was a health check that has been trimmed and its space reclaimed. An event
   * with our metadata counts in any stream, since release 0.1.0 put checkpoints at those too.
   */
  idAt(position: Position): Promise<string | undefined>;

  /** Every event after `after`, once and in order, across dropped connections, until `signal`. */
  follow(after: Position | undefined, signal: AbortSignal): AsyncIterable<Recorded[]>;

  /**
   * Removes a health stream's events before revision `before`, but never its last. `readAll` and
   * `follow` may go on giving them, until the store reclaims their space.
   */
  trim(stream: string, before: number): Promise<void>;

  close(): Promise<void>;
}

/** The stream was not at the expected revision. Nothing was written. */
export class RevisionConflict extends Error {}

/** The events exceed `MAX_APPEND_BYTES`. Nothing was written. */
export class AppendTooLarge extends Error {}

/** The store did not answer. After an append, whether the events were written is unknown. */
export class StoreUnavailable extends Error {}
