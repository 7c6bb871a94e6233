import postgres from 'postgres';
import { StartupError } from '../startup-error.js';
import { CLOSE_TIMEOUT_SECONDS, driverOptions } from './driver.js';

/** In seconds. A parameter of the same name in the URL overrides each. */
const TIMEOUTS = { connect_timeout: 10, queue_timeout: 30, query_timeout: 30, keep_alive: 10 };
const MAX_RECONNECT_DELAY_SECONDS = 1;
/** After this the server frees the locks of a replica that froze inside a transaction. */
const IDLE_TRANSACTION_MS = 60_000;

/** With a bare `/` or `?` in a password, the driver takes part of it for the host and shows it. */
const HOST = String.raw`(\[[^\]]*\]|[^/?@:,]*)(:\d*)?`;
const URL_SHAPE = new RegExp(`^postgres(ql)?://([^/?]*@)?${HOST}(,${HOST})*([/?][^@]*)?$`);

function createPool(url: string) {
  const given = new URLSearchParams(url.split('?')[1]);
  return postgres(url, {
    ...driverOptions,
    ...Object.fromEntries(Object.entries(TIMEOUTS).filter(([name]) => !given.has(name))),
    backoff: (attempts) => Math.min(0.05 * 2 ** attempts, MAX_RECONNECT_DELAY_SECONDS),
    connection: {
      application_name: 'mcp-ledger',
      idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
    },
  });
}

/** A refusal on each of a name's addresses has a code but no message. */
const reason = (error: unknown) =>
  error instanceof Error ? error.message || ('code' in error ? String(error.code) : '') : '';

export async function connectToServer(url: string) {
  if (!URL_SHAPE.test(url)) {
    throw new StartupError(
      'DATABASE_URL must look like postgres://user:password@host:5432/database, with any ' +
        '"/", "?" or "@" in the password percent-encoded.',
    );
  }
  let sql: postgres.Sql | undefined;
  try {
    const pool = (sql = createPool(url));
    const [row] = await pool<{ encoding: string }[]>`
      select current_setting('server_encoding') as encoding`;
    if (row?.encoding !== 'UTF8') throw new Error(`its encoding is ${row?.encoding}, not UTF8`);
    return { sql: pool, close: () => pool.end({ timeout: CLOSE_TIMEOUT_SECONDS }) };
  } catch (error) {
    await sql?.end({ timeout: 0 });
    throw new StartupError(`Cannot use the database at DATABASE_URL: ${reason(error)}`);
  }
}
