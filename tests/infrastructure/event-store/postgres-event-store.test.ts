import t from 'tap';
import { NO_STREAM, StoreUnavailable } from '../../../application/ports/event-store.js';
import { openDatabase } from '../../../infrastructure/database/database.js';
import { migrate } from '../../../infrastructure/database/migrate.js';
import { createPostgresEventStore } from '../../../infrastructure/event-store/postgres-event-store.js';
import { eventually } from '../../support/eventually.js';
import { startRelay } from '../../support/storage-relay.js';
import { freshStorage, silentLog } from '../../support/storage.js';
import { eventStoreContract } from './contract.js';
import { event, events, fails, follower, ids, newStream, readStream } from './fixtures.js';

async function open(t, where, wrap = (database) => database) {
  const database = await openDatabase(where, silentLog);
  await migrate(database.sql);
  const store = createPostgresEventStore(wrap(database), silentLog);
  t.teardown(() => store.close().then(() => database.close()));
  return { database, sql: database.sql, store };
}

/** Runs the store's own function in a transaction that stays open. */
const holdAppend =
  (sql) =>
  async (stream, { id, type, data, metadata }) => {
    const held = await sql.reserve();
    await held`begin`;
    await held`
    select append_events(${stream}, -1, ${[id]}::uuid[], ${[type]}::text[],
      ${[JSON.stringify(data)]}::text[], ${[JSON.stringify(metadata)]}::text[])`;
    const end = (how) => () => held.unsafe(how).finally(() => held.release());
    return { commit: end('commit'), rollBack: end('rollback') };
  };

async function tableRules(t, { sql, store }) {
  await t.test('an empty log has no head', async (t) => {
    t.equal(await store.head(), undefined);
    t.strictSame(await store.readAll(undefined, 10), []);
  });

  await t.test('rows of streams that are not ours are passed over', async (t) => {
    const foreign = async (stream) => (await holdAppend(sql)(stream, event())).commit();
    await foreign('invoice-1');
    const written = event();
    const { position } = await store.append(newStream(), NO_STREAM, [written]);
    await foreign('person-1');
    t.equal(await store.head(), position);
    t.strictSame(ids(await store.readAll(undefined, 1)), [written.id]);
    t.strictSame(await store.readAll(position, 1), []);
    t.equal(await store.readLast('person-1'), undefined);
  });

  await t.test('the database refuses to change the log, but for old health checks', async (t) => {
    const [server, health] = [newStream('server'), newStream('health')];
    for (const stream of [server, health]) await store.append(stream, NO_STREAM, events(3));
    for (const change of [
      sql`update events set data = '{}' where stream = ${server}`,
      sql`update events set data = '{}' where stream = ${health} and revision = 0`,
      sql`delete from events where stream = ${server} and revision = 0`,
      sql`delete from events where stream = ${health}`,
      sql`truncate events`,
    ]) {
      await t.rejects(change, /append-only/);
    }
    await sql`delete from events where stream = ${health} and revision < 2`;
    await store.append(health, 2, events(1));
    t.match(await readStream(store, health), [{ revision: 2 }, { revision: 3 }]);
  });
}

await t.test('the embedded database', async (t) => {
  const { DATA_DIR } = await freshStorage(t, { serverUrl: '' });
  // There is no network to fail, so the answer is lost between the driver and the store.
  let lose;
  const loseReplies = (sql, _this, parameters) => {
    const query = sql(...parameters);
    if (!lose || !parameters.flat().includes(lose)) return query;
    lose = undefined;
    const closed = Object.assign(new Error('closed'), { code: 'CONNECTION_CLOSED' });
    return query.then(() => Promise.reject(closed));
  };
  const opened = await open(t, { dataDir: DATA_DIR }, (database) => ({
    ...database,
    sql: new Proxy(database.sql, { apply: loseReplies }),
  }));
  const { database, sql, store } = opened;
  await tableRules(t, opened);
  await eventStoreContract(t, {
    store,
    connect: () => createPostgresEventStore(database, silentLog),
    faults: {
      holdAppend: holdAppend(sql),
      untilBlockedOrDone: () => eventually('a queued query', () => sql.stats.waiting > 0),
      loseReply: ({ id }) => ((lose = id), () => !lose),
      dropSubscriptions: () => sql.close(),
    },
  });
});

const skip = !process.env.TEST_DATABASE_URL && 'TEST_DATABASE_URL is not set';

await t.test('a PostgreSQL server', { skip }, async (t) => {
  const { DATABASE_URL: url } = await freshStorage(t, { eventStore: '' });
  const direct = new URL(url);
  const relay = await startRelay({ host: direct.hostname, port: Number(direct.port || 5432) });
  const relayed = Object.assign(new URL(url), { host: `127.0.0.1:${relay.port}` });
  t.teardown(() => relay.stop());
  const opened = await open(t, { url: relayed.href });
  const { store } = opened;
  const { sql, store: replica } = await open(t, { url });
  const sessions = (where) => async () =>
    (await sql`select from pg_stat_activity where datname = current_database() and ${where()}`)
      .length;

  await tableRules(t, opened);
  await eventStoreContract(t, {
    store,
    connect: async (t) => (await open(t, { url })).store,
    faults: {
      holdAppend: holdAppend(sql),
      untilBlockedOrDone: () =>
        eventually(
          'a waiting writer',
          sessions(() => sql`wait_event_type = 'Lock'`),
        ),
      loseReply: ({ id }) => relay.loseReplyTo(id),
      dropSubscriptions: relay.dropConnections,
    },
  });

  await t.test("another replica's append is announced", async (t) => {
    let announced = false;
    const listener = await sql.listen('mcp_ledger_events', () => (announced = true));
    await store.append(newStream(), NO_STREAM, events(1));
    t.ok(await eventually('a notification', () => announced));
    await listener.unlisten();
  });

  await t.test('an append that is never announced is found by polling', async (t) => {
    const { reaches, seen } = follower(t, store, await store.head());
    const written = events(2);
    for (const e of written) {
      await (await holdAppend(sql)(newStream(), e)).commit();
      await reaches(e);
    }
    t.strictSame(ids(seen), ids(written));
  });

  for (const outage of ['cut', 'freeze']) {
    await t.test(`a ${outage} makes the store unavailable until the server is back`, async (t) => {
      const impatient = new URL(relayed);
      for (const name of ['query', 'cancel', 'connect']) {
        impatient.searchParams.set(`${name}_timeout`, '1');
      }
      const { store } = await open(t, { url: impatient.href });
      const { reaches, seen } = follower(t, store, await store.head());
      const [stream, missed, unknown] = [newStream(), event(), event()];
      relay[outage]();
      await replica.append(newStream(), NO_STREAM, [missed]);
      await Promise.all([
        fails(t, store.append(stream, NO_STREAM, [unknown]), StoreUnavailable),
        fails(t, store.head(), StoreUnavailable),
      ]);
      relay.restore();
      await eventually('an answer', () =>
        store.append(stream, NO_STREAM, [unknown]).catch(() => {}),
      );
      await reaches(unknown);
      t.strictSame(ids(seen), ids([missed, unknown]));
    });
  }
});
