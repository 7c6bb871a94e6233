import {
  AccessDeniedError,
  BACKWARDS,
  END,
  MaxAppendSizeExceededError,
  StreamDeletedError,
  StreamNotFoundError,
  WrongExpectedVersionError,
  type RecordedEvent,
  type ResolvedEvent,
  type StreamingRead,
} from '@eventstore/db-client';
import { StoreUnavailable } from '../../application/ports/event-store.js';
import type { Connection } from './eventstoredb-client.js';
import { persist } from './store-rules.js';

export type Read = StreamingRead<ResolvedEvent>;

/** The answers that asking again cannot change. Discovery and gRPC fail with plain errors. */
const FINAL = [
  AccessDeniedError,
  MaxAppendSizeExceededError,
  StreamDeletedError,
  WrongExpectedVersionError,
];

/** Makes a call that is safe to repeat. After a lost connection or leader, the client moves on. */
export async function callStore<T>(attempt: () => Promise<T>, { closed }: Connection): Promise<T> {
  try {
    return await persist(attempt, (error) => !FINAL.some((kind) => error instanceof kind), closed);
  } catch (error) {
    if (!(error instanceof AccessDeniedError)) throw error;
    throw new StoreUnavailable(
      'EventStoreDB denied access. Check the password in EVENTSTORE_URL, and that its user may ' +
        'read $all and read and write streams.',
      { cause: error },
    );
  }
}

/** Stops waiting for `work` when the store says nothing for too long, or is closed. */
async function untilSilence<T>(
  work: (heard: () => void) => Promise<T>,
  { closed, timeoutMs }: Connection,
): Promise<T> {
  let giveUp = () => {};
  const silence = new Promise<never>((_resolve, reject) => {
    giveUp = () => reject(new Error(`no answer within ${timeoutMs} ms`));
  });
  const timer = setTimeout(giveUp, timeoutMs);
  closed.addEventListener('abort', giveUp);
  try {
    return await Promise.race([work(() => timer.refresh()), silence]);
  } finally {
    clearTimeout(timer);
    closed.removeEventListener('abort', giveUp);
  }
}

/** A write's own deadline does not cover the search for a leader, so there is a timer as well. */
export const writeToStore = <T>(write: () => Promise<T>, connection: Connection) =>
  callStore(() => untilSilence(write, connection), connection);

const isMissing = (error: unknown) =>
  error instanceof StreamNotFoundError || error instanceof StreamDeletedError;

/**
 * Shows `visit` each event of a read until it returns false, and says how many it saw. The client
 * puts no deadline on reads, and one left open holds one of the connection's 100 calls.
 */
export async function scan(
  read: Read,
  visit: (event: RecordedEvent) => boolean,
  connection: Connection,
): Promise<number> {
  let seen = 0;
  let wanted = true;
  let probing: NodeJS.Timeout | undefined;
  const visitAll = (heard: () => void) =>
    new Promise<number>((resolve, reject) => {
      // A filtered read is silent while the server passes over events, however long that takes.
      const probe = () => void lastRecord(connection).then(heard, () => {});
      if ('filtered' in read) probing = setInterval(probe, connection.timeoutMs / 3);
      read.on('error', (error) => (isMissing(error) ? resolve(0) : reject(error)));
      read.on('end', () => resolve(seen));
      // The listener stays, to drain what is already on its way: an unread call is never freed.
      read.on('data', ({ event }) => {
        if (!wanted) return;
        heard();
        seen++;
        try {
          if (event) wanted = visit(event);
          if (!wanted) resolve(seen);
        } catch (error) {
          wanted = false;
          reject(error);
        }
      });
    });
  try {
    return await untilSilence(visitAll, connection);
  } finally {
    wanted = false;
    clearInterval(probing);
    read.cancel().catch(() => {});
  }
}

/** The first record of a read, whoever wrote it. An error that `meansNone` gives no record. */
export function firstOf(
  read: () => Read,
  connection: Connection,
  meansNone = (_error: unknown) => false,
) {
  return callStore(async () => {
    let first: RecordedEvent | undefined;
    const keep = (record: RecordedEvent) => {
      first = record;
      return false;
    };
    await scan(read(), keep, connection).catch((error: unknown) => {
      if (!meansNone(error)) throw error;
    });
    return first;
  }, connection);
}

export function lastRecord(connection: Connection) {
  const fromEnd = { direction: BACKWARDS, fromPosition: END, maxCount: 1 } as const;
  return firstOf(() => connection.client.readAll({ ...connection.call, ...fromEnd }), connection);
}
