import postgres from 'postgres';
import { StartupError } from '../startup-error.js';
import { CLOSE_TIMEOUT_SECONDS, driverOptions, quoted } from './driver.js';

/** These are in seconds. A parameter of the same name in the URL overrides each. */
const TIMEOUTS = { connect_timeout: 10, queue_timeout: 30, query_timeout: 30, keep_alive: 10 };
const MAX_RECONNECT_DELAY_SECONDS = 1;
/** After this long the server frees the locks of a replica that froze inside a transaction. */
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

/** Names the schemas to search before `home`, the schema of the installation's own tables. */
export type SchemasFirst = (home: string) => readonly string[];

export async function connectToServer(url: string, schemasFirst: SchemasFirst = () => []) {
  if (!URL_SHAPE.test(url)) {
    throw new StartupError(
      'DATABASE_URL must look like postgres://user:password@host:5432/database, with any ' +
        '"/", "?" or "@" in the password percent-encoded.',
    );
  }
  let probe: postgres.Sql | undefined;
  try {
    probe = createPool(url);
    const [{ encoding, home }] = await probe<[{ encoding: string; home: string | null }]>`
      select current_setting('server_encoding') as encoding, (
        select nspname from pg_class c join pg_namespace n on n.oid = relnamespace
        where c.oid = to_regclass('schema_migrations')
        union all select current_schema() limit 1) as home`;
    if (encoding !== 'UTF8') throw new Error(`its encoding is ${encoding}, not UTF8`);
    if (home === null) throw new Error('its user may use no schema of the search path');
    const sql = createPool(url);
    // Set afterwards, since a `search_path` in the URL would override the option.
    sql.options.connection.search_path = [...schemasFirst(home), home].map(quoted).join();
    return { sql, close: () => sql.end({ timeout: CLOSE_TIMEOUT_SECONDS }) };
  } catch (error) {
    throw new StartupError(`Cannot use the database at DATABASE_URL: ${reason(error)}`);
  } finally {
    await probe?.end({ timeout: 0 });
  }
}
