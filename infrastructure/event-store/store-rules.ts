// What every adapter has in common, so that each accepts, refuses and retries the same things.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  appendSize,
  AppendTooLarge,
  MAX_APPEND_BYTES,
  NO_STREAM,
  StoreUnavailable,
  type NewEvent,
} from '../../application/ports/event-store.js';
import { streamOf } from '../../domain/events.js';
import { health } from '../../domain/health/check.js';
import { isOurStream } from '../../domain/streams.js';

/** A batch ends with the event that takes it to this size. */
export const BATCH_BYTES = 8 * 1024 * 1024;
export const BATCH_EVENTS = 2000;

/** How long one attempt waits for a store that says nothing. */
export const ATTEMPT_TIMEOUT_MS = 10_000;
const MAX_ATTEMPTS = 5;
const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 1000;

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const STORABLE_NAME = /^[^\p{Cc}\p{Cs}]{1,400}$/u;
const EVENT_TYPE = /^[A-Za-z][\w.-]*$/;

/** Whether a stream can be written. Any other name reads as a missing stream. */
export const isStreamName = (stream: string) => STORABLE_NAME.test(stream) && isOurStream(stream);

/** Whether a stream may lose its oldest events. No decision and no audit entry rests on these. */
export const isTrimmable = (stream: string) => stream.startsWith(streamOf(health, ''));

export function checkTrim(stream: string): void {
  if (!isTrimmable(stream)) throw new TypeError(`Not a stream that may be trimmed: ${stream}`);
}

/** Throws unless every store would take this append. Sizing also proves that it serialises. */
export function checkAppend(stream: string, expected: number, events: readonly NewEvent[]): void {
  if (!isStreamName(stream))
    throw new TypeError(`Not one of our streams: ${JSON.stringify(stream)}`);
  if (!Number.isSafeInteger(expected) || expected < NO_STREAM) {
    throw new TypeError(`Not a revision: ${expected}`);
  }
  if (events.length === 0) throw new TypeError('An append needs at least one event');
  let size = 0;
  for (const event of events) {
    if (!UUID.test(event.id)) throw new TypeError(`Not a lower-case UUID: ${event.id}`);
    if (!EVENT_TYPE.test(event.type)) throw new TypeError(`Not an event type: ${event.type}`);
    size += appendSize(event);
  }
  if (size > MAX_APPEND_BYTES) {
    throw new AppendTooLarge(`${size} bytes of events exceed the limit of ${MAX_APPEND_BYTES}`);
  }
}

/** Waits longer the more `failures` there were in a row, and no longer than until `signal`. */
export function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const delay = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), MAX_DELAY_MS);
  return sleep(delay * (0.75 + Math.random() / 2), undefined, { signal }).catch(() => {});
}

/** What `work` gives, or nothing as soon as `signal` aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const abandon = () => resolve(undefined);
    if (signal.aborted) abandon();
    signal.addEventListener('abort', abandon);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abandon));
  });
}

/**
 * Repeats `attempt`, which must be safe to repeat, while it fails with an outage. There are at
 * least two attempts, so that a lost reply is always asked after.
 */
export async function persist<T>(
  attempt: () => Promise<T>,
  isOutage: (error: unknown) => boolean,
  closed: AbortSignal,
): Promise<T> {
  const started = performance.now();
  for (let attempts = 1; !closed.aborted; attempts++) {
    try {
      return await attempt();
    } catch (error) {
      if (!isOutage(error)) throw error;
      const overdue = attempts > 1 && performance.now() - started > ATTEMPT_TIMEOUT_MS;
      if (overdue || attempts === MAX_ATTEMPTS) {
        throw new StoreUnavailable(`The event store did not answer: ${String(error)}`, {
          cause: error,
        });
      }
      await backOff(attempts, closed);
    }
  }
  throw new StoreUnavailable('The event store is closed');
}
