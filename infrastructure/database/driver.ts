import postgres from 'postgres';

const INT8 = 20;

/** How long closing waits for queries that are still running. */
export const CLOSE_TIMEOUT_SECONDS = 5;

function safeInteger(text: string): number {
  const value = Number(text);
  if (!Number.isSafeInteger(value)) throw new RangeError(`${text} is too large for a number`);
  return value;
}

/** What makes queries behave alike on the embedded database and on a server. */
export const driverOptions: postgres.Options<Record<string, postgres.PostgresType>> = {
  onnotice: () => {},
  types: { bigint: { to: INT8, from: [INT8], parse: safeInteger, serialize: String } },
};

/** Connection faults, rollbacks to retry, lack of resources, shutdowns, and a demoted primary. */
const PASSING_STATE = /^(08|40|53|57|58|25006|25P03|55P03)/;
/** The system's errors and those of Node's sockets. Its other `ERR_` codes are faults of ours. */
const NETWORK_FAULT = /^(E(?!RR_)[A-Z_]+|ERR_(SOCKET|STREAM|SSL|TLS)_\w+)$/;
const NO_ROOM_CODES = new Set<unknown>(['53100', 'ENOSPC', 'EDQUOT']);
const DRIVER_FAULT = /^(CONNECT(ION)?_\w+|(QUERY|QUEUE)_TIMEOUT|CANCEL_\w+|57014)$/;

/** Whether `error` says that the database could not answer, not that the query was wrong. */
export function isOutage(error: unknown): boolean {
  if (error instanceof postgres.PostgresError) {
    return error.severity === 'FATAL' || PASSING_STATE.test(error.code);
  }
  // An error of the file system has a code like that of the network, but names a path.
  if (!(error instanceof Error) || !('code' in error) || 'path' in error) return false;
  return [NETWORK_FAULT, DRIVER_FAULT].some((fault) => fault.test(String(error.code)));
}

/** Whether `error`, or what caused it, says that a disk has no room left. */
export const isDiskFull = (error: unknown): boolean =>
  error instanceof Error &&
  (('code' in error && NO_ROOM_CODES.has(error.code)) || isDiskFull(error.cause));

/** SQL that gives a time as `Date.toISOString` does. */
export const isoTime = (column: string) =>
  `to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

/**
 * SQL that says whether the deadline in `column`, which was set at most `longestMs` ahead, has
 * passed. PostgreSQL has no monotonic clock, so one that lies further ahead dates from before the clock was
 * set back, and has passed too.
 */
export const hasPassed = (sql: postgres.ISql, column: string, longestMs: number) => sql`
  ${sql(column)} - clock_timestamp()
    not between interval '0' and ${longestMs}::float8 * interval '1 millisecond'`;

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
