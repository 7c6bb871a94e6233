import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ISql, Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Position } from '../../domain/events.js';
import { RESTORE_STREAM } from '../../domain/streams.js';
import type { Database } from '../database/database.js';
import { quoted } from '../database/driver.js';
import { migrationState } from '../database/migrate.js';
import { headOfLog } from '../event-store/postgres-event-store.js';
import { eventsBetween } from '../event-store/reading.js';
import { BATCH_BYTES } from '../event-store/store-rules.js';
import { StartupError } from '../startup-error.js';
import { createTally, encode, type Part, type Row } from './format.js';
import { beginBulkWork, primaryTables } from './primary-tables.js';

const MAX_ROWS_AT_ONCE = 2000;
const CALLS_AT_ONCE = 500;
const NIL_UUID = '00000000-0000-0000-0000-000000000000';
const QUIET_MOMENT = { tries: 200, pauseMs: 100 } as const;

/**
 * Begins a transaction, and gives the head of the log at the moment that it sees. Events name rows
 * that are written before them and erased after them, and rows name events, so neither can simply
 * be read first. EventStoreDB shares no transaction with the database: there, the moment is one
 * around which nothing that changes state was appended.
 */
async function beginAtOneMoment(session: ISql, store: EventStore): Promise<Position | undefined> {
  const begin = () => session`begin isolation level repeatable read read only`;
  if (store.kind === 'postgres') return begin().then(() => headOfLog(session));
  for (let tries = 0; tries < QUIET_MOMENT.tries; tries++) {
    const before = await store.head();
    await begin();
    // The first query fixes what a transaction sees.
    await session`select`;
    let changed = false;
    for await (const events of eventsBetween(store, before, await store.head())) {
      changed ||= events.some(({ metadata }) => metadata.audit !== undefined);
    }
    if (!changed) return before;
    await session`rollback`;
    await sleep(Math.random() * QUIET_MOMENT.pauseMs);
  }
  throw new StartupError('Changes were recorded without a pause. Try the backup again later.');
}

/** Begins with few rows, and takes more at once while they are small. */
async function* fetchRows(sql: ISql, cursor: string) {
  for (let wanted = 1, widest = 1; ;) {
    const found = await sql.unsafe<{ cells: string }[]>(`fetch ${wanted} from ${cursor}`);
    yield found.map(({ cells }) => JSON.parse(cells) as Row);
    if (found.length < wanted) return;
    widest = Math.max(widest, ...found.map(({ cells }) => cells.length));
    wanted = Math.min(wanted * 2, MAX_ROWS_AT_ONCE, Math.ceil(BATCH_BYTES / widest));
  }
}

/**
 * The call records that were written before the transaction `moment`, a page at a time. No record
 * is ever changed, so this needs no copy of the one table that can hold millions. The newest come
 * first, so that what retention erases meanwhile leaves no gap.
 */
async function* callRecordsBefore(sql: Sql, cells: string, moment: string) {
  for (let last = { time: 'infinity', id: NIL_UUID }; ;) {
    const { time, id } = last;
    const found = await sql.begin(async (tx) => {
      await beginBulkWork(tx);
      return tx<{ cells: string; time: string; id: string }[]>`
        select ${tx.unsafe(cells)} as cells, at::text as time, id from call_records
        where (at, id) < (${time}::text::timestamptz, ${id}::uuid)
          and age(xmin) not between 0 and age(${moment}::text::xid)
        order by at desc, id desc limit ${CALLS_AT_ONCE}`;
    });
    yield found.map((row) => JSON.parse(row.cells) as Row);
    if (found.length < CALLS_AT_ONCE) return;
    last = found.at(-1) ?? last;
  }
}

/**
 * Gives the header and the rows, and returns the head of the log that goes with them. The embedded
 * database has one connection, which a running installation needs back: there the cursors are
 * held, so the commit copies their rows to temporary files, to be fetched between other queries.
 */
async function* tableParts({ sql, embedded }: Database, store: EventStore, release: string) {
  const prefix = `backup_${randomBytes(8).toString('hex')}`;
  const held: string[] = [];
  const session = await sql.reserve();
  let reader: ISql = session;
  try {
    const head = await beginAtOneMoment(session, store);
    await beginBulkWork(session);
    const { applied: migrations } = await migrationState(session);
    const header = { release, createdAt: new Date().toISOString(), migrations };
    const tables = await primaryTables(session);
    const [{ moment }] = await session<[{ moment: string }]>`
      select pg_snapshot_xmax(pg_current_snapshot())::xid::text as moment`;
    const sources = tables.map(({ name, columns }, index) => ({
      table: { name, columns },
      cells: `to_json(array[${columns.map((column) => `${quoted(column)}::text`).join()}])::text`,
      cursor: embedded && name === 'call_records' ? undefined : `${prefix}_${index}`,
    }));
    for (const { table, cells, cursor } of sources) {
      if (cursor === undefined) continue;
      await session.unsafe(`
        declare ${cursor} no scroll cursor ${embedded ? 'with hold' : ''} for
        select ${cells} as cells from ${quoted(table.name)}`);
    }
    if (embedded) {
      await session`commit`;
      held.push(...sources.flatMap(({ cursor }) => cursor ?? []));
      session.release();
      reader = sql;
    }
    yield { header };
    for (const { table, cells, cursor } of sources) {
      const pages = cursor ? fetchRows(reader, cursor) : callRecordsBefore(sql, cells, moment);
      for await (const rows of pages) yield { table, rows };
    }
    return head;
  } finally {
    if (reader === session) await session`rollback`.finally(() => session.release());
    for (const cursor of held) await sql.unsafe(`close ${cursor}`);
  }
}

async function* contents(database: Database, store: EventStore, release: string) {
  const head = yield* tableParts(database, store, release);
  for await (const events of eventsBetween(store, undefined, head)) {
    yield { events: events.filter(({ stream }) => stream !== RESTORE_STREAM) };
  }
}

async function* withEnd(parts: AsyncIterable<Part>): AsyncGenerator<Part> {
  const tally = createTally();
  for await (const part of parts) {
    tally.add(part);
    yield part;
  }
  yield { end: tally.totals() };
}

/** The bytes of a backup of the installation as it is at one moment. It only reads. */
export const takeBackup = (database: Database, store: EventStore, release: string) =>
  encode(withEnd(contents(database, store, release)));
