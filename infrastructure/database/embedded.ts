import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import postgres from 'postgres';
import type { Log } from '../../application/ports/log.js';
import { createResources } from '../resources.js';
import { StartupError } from '../startup-error.js';
import { keepReserve } from './disk-reserve.js';
import { CLOSE_TIMEOUT_SECONDS, driverOptions } from './driver.js';
import { lockFolder } from './folder-lock.js';
import { startSession, type Session } from './pglite-session.js';

const MIN_CHANGED_ROWS = 500;
const CHANGED_SHARE = 0.2;

/**
 * Does the work of PostgreSQL's background processes, which PGlite lacks. Without it the
 * write-ahead log, dead rows and the time to recover from a crash would all grow without limit.
 */
export async function upkeep(sql: postgres.Sql): Promise<void> {
  await sql`select pg_stat_force_next_flush()`;
  const tables = await sql<{ name: string }[]>`
    select relid::regclass::text as name
    from pg_stat_user_tables join pg_class on oid = relid
    where greatest(n_dead_tup, n_mod_since_analyze)
      > ${MIN_CHANGED_ROWS}::float8 + ${CHANGED_SHARE}::float8 * reltuples`;
  for (const { name } of tables) await sql.unsafe(`vacuum (analyze) ${name}`);
  await sql`checkpoint`;
}

const UPKEEP_INTERVAL_MS = 60_000;
/** Turns a query that waits for its own transaction's connection into an error. */
const QUEUE_TIMEOUT_SECONDS = 60;

const isCluster = (folder: string) => existsSync(join(folder, 'PG_VERSION'));

/** A database that cannot be started again is an outage. PGlite gives the cause only in words. */
function asOutage(cause: unknown): never {
  const isFull = /No space left on device|Quota exceeded/.test(String(cause));
  const error = new Error('The embedded database cannot be started', { cause });
  throw Object.assign(error, { code: isFull ? 'ENOSPC' : 'CONNECTION_FAILED' });
}

/** Hands out one connection at a time. After a crash, the next one recovers the database. */
function connections(folder: string, first: Session, log: Log) {
  let unused: Session | undefined = first;
  let latest: Promise<Session | undefined> = Promise.resolve(first);

  async function restart(previous: Promise<Session | undefined>) {
    const session = await previous;
    log.error({ err: await session?.ended }, 'The embedded database stopped; restarting it');
    if (!isCluster(folder)) throw new Error(`${folder} is gone`);
    return startSession({ folder, create: false });
  }

  return {
    async open() {
      const session = unused;
      unused = undefined;
      if (session) return session.socket;
      // The driver asks for a second connection only to cancel a query, which PGlite cannot do.
      if ((await latest)?.socket.writable) throw new Error('PGlite takes only one connection');
      const started = restart(latest);
      latest = started.catch(() => undefined);
      return (await started.catch(asOutage)).socket;
    },
    async end() {
      const session = await latest;
      session?.socket.destroy();
      await session?.ended;
    },
  };
}

async function open(dataDir: string, log: Log) {
  const folder = join(dataDir, 'postgres');
  const create = !existsSync(folder);
  if (!create && !isCluster(folder)) throw new Error(`${folder} is not a database`);
  if (create) log.info({ folder }, 'Creating the embedded database');
  const sessions = connections(folder, await startSession({ folder, create }), log);
  // Every option that a PG* variable could otherwise set to something harmful is spelt out.
  const sql = postgres({
    ...driverOptions,
    socket: () => sessions.open(),
    host: 'embedded',
    user: 'postgres',
    database: 'postgres',
    ssl: false,
    max: 1,
    max_lifetime: null,
    idle_timeout: 0,
    connect_timeout: 0,
    query_timeout: 0,
    queue_timeout: QUEUE_TIMEOUT_SECONDS,
  });
  const timer = setInterval(() => {
    upkeep(sql).catch((err: unknown) => log.warn({ err }, 'Database upkeep failed'));
  }, UPKEEP_INTERVAL_MS).unref();

  async function shutDown() {
    clearInterval(timer);
    await sql.end({ timeout: CLOSE_TIMEOUT_SECONDS });
    await sessions.end();
  }
  try {
    await sql`select 1`;
  } catch (error) {
    await shutDown();
    throw error;
  }
  return { sql, shutDown };
}

export async function openEmbedded(dataDir: string, log: Log) {
  const path = resolve(dataDir);
  const { onClose, close } = createResources(log);
  try {
    const unlock = lockFolder(path);
    onClose(async () => unlock());
    const { isOnReserve, stop } = keepReserve(path, log);
    onClose(stop);
    const { sql, shutDown } = await open(path, log);
    onClose(shutDown);
    return { sql, isOnReserve, close };
  } catch (error) {
    await close();
    if (error instanceof StartupError || !(error instanceof Error)) throw error;
    throw new StartupError(`Cannot open the database in DATA_DIR (${path}): ${error.message}`);
  }
}
