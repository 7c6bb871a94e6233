import postgres from 'postgres';
import { StartupError } from '../startup-error.js';
import { CLOSE_TIMEOUT_SECONDS, driverOptions, quoted } from './driver.js';

/** These are in seconds. A parameter of the same name in the URL overrides each. */
const TIMEOUTS = { connect_timeout: 10, queue_timeout: 30, query_timeout: 30, keep_alive: 10 };
/** All pools but the essential one give back the connections that they no longer use. */
const SPARING_TIMEOUTS = { ...TIMEOUTS, idle_timeout: 60 };
/** A report ends sooner than the wait for a turn does, so the next in line is still answered. */
const REPORT_TIMEOUTS = { ...SPARING_TIMEOUTS, query_timeout: 20 };
/** The connections of each pool. `max` in the URL gives their sum instead. */
export const POOL_SIZE = 4;
const POOLS = 4;
const MAX_RECONNECT_DELAY_SECONDS = 1;
/** After this long the server frees the locks of a replica that froze inside a transaction. */
const IDLE_TRANSACTION_MS = 60_000;

/** With a bare `/` or `?` in a password, the driver takes part of it for the host and shows it. */
const HOST = String.raw`(\[[^\]]*\]|[^/?@:,]*)(:\d*)?`;
const URL_SHAPE = new RegExp(`^postgres(ql)?://([^/?]*@)?${HOST}(,${HOST})*([/?][^@]*)?$`);

const parametersOf = (url: string) => new URLSearchParams(url.split('?')[1]);

function createPool(url: string, max: number, timeouts: Record<string, number>) {
  const given = parametersOf(url);
  return postgres(url, {
    ...driverOptions,
    ...Object.fromEntries(Object.entries(timeouts).filter(([name]) => !given.has(name))),
    max,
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
  const total = Number(parametersOf(url).get('max') ?? POOLS * POOL_SIZE);
  if (!Number.isSafeInteger(total) || total < 1) {
    throw new StartupError('In DATABASE_URL, max must be a whole number from 1.');
  }
  let probe: postgres.Sql | undefined;
  try {
    probe = createPool(url, 1, TIMEOUTS);
    const [{ encoding, home }] = await probe<[{ encoding: string; home: string | null }]>`
      select current_setting('server_encoding') as encoding, (
        select nspname from pg_class c join pg_namespace n on n.oid = relnamespace
        where c.oid = to_regclass('schema_migrations')
        union all select current_schema() limit 1) as home`;
    if (encoding !== 'UTF8') throw new Error(`its encoding is ${encoding}, not UTF8`);
    if (home === null) throw new Error('its user may use no schema of the search path');
    const poolSize = Math.max(1, Math.floor(total / POOLS));
    const pools = {
      essential: createPool(url, Math.max(1, total - (POOLS - 1) * poolSize), TIMEOUTS),
      reports: createPool(url, poolSize, REPORT_TIMEOUTS),
      bulk: createPool(url, poolSize, SPARING_TIMEOUTS),
      sql: createPool(url, poolSize, SPARING_TIMEOUTS),
    };
    const all = Object.values(pools);
    // Set afterwards, since a `search_path` in the URL would override the option.
    const searchPath = [...schemasFirst(home), home].map(quoted).join();
    for (const { options } of all) options.connection.search_path = searchPath;
    async function close() {
      await Promise.all(all.map((pool) => pool.end({ timeout: CLOSE_TIMEOUT_SECONDS })));
    }
    return { ...pools, poolSize, close };
  } catch (error) {
    throw new StartupError(`Cannot use the database at DATABASE_URL: ${reason(error)}`);
  } finally {
    await probe?.end({ timeout: 0 });
  }
}
