import t from 'tap';
import { deferred } from '../../domain/deferred.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startLedger } from '../support/ledger.js';
import { addPerson } from '../support/people.js';

const ledger = await startLedger(t);
const { database } = ledger.core;
const fixture = await startFixture(t, { tools: [tool('a')] });
await ledger.publish('docs', fixture);
const { url, key } = await ledger.gateway('docs');
const client = gatewayClient(url, key);
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

await t.test('one person’s pile of reports leaves turns for other reads', async (t) => {
  const other = await addPerson(ledger, { platformRole: 'auditor' });
  const leaving = await addPerson(ledger, { platformRole: 'auditor' });
  // A checkpoint asks for the head of the log, and gets it only when the test says so.
  const released = deferred();
  const { store } = ledger.core;
  const head = store.head.bind(store);
  let held = 0;
  const slow = t.capture(store, 'head', async () => {
    if (/audit-log/.test(new Error().stack) && ++held) await released.promise;
    return head();
  });
  const pile = times(20, () => ledger.request('GET', '/audit/checkpoint'));
  const first = leaving.request('GET', '/audit/checkpoint');
  await eventually('two reports are under way', () => held === 2);
  const second = leaving.request('GET', '/audit/checkpoint');

  for (const reader of [ledger, other]) {
    for (const path of ['/catalog', '/usage', '/servers', '/servers/docs']) {
      t.equal((await reader.request('GET', path)).status, 200, path);
    }
  }
  t.equal(held, 2, 'each person has one turn for one route');
  await ledger.api('POST', `/people/${leaving.id}/suspend`);
  released.resolve();
  t.same(new Set((await Promise.all(pile)).map(({ status }) => status)), new Set([200]));
  t.same([(await first).status, (await second).status], [200, 401], 'rights count at the turn');
  slow.restore();
});

const onServer = { skip: database.embedded && 'needs TEST_DATABASE_URL' };

await t.test('calls and withdrawals need no connection of another pool', onServer, async (t) => {
  const takeAll = (pool) => Promise.all(times(database.poolSize, () => pool.reserve()));
  const reports = [...(await takeAll(database.reports)), ...(await takeAll(database.bulk))];
  const others = await takeAll(database.sql);
  const confirmed = () => database.essential`select min(confirmed_at) from projection_checkpoints`;
  const [before] = await confirmed();
  t.ok((await client.call('docs__a')).result);
  const recorded = async () => (await database.essential`select from call_records`).length;
  await eventually('the call is recorded', recorded);
  await eventually('the head is confirmed', async () => (await confirmed())[0].min > before.min);
  const withdrawal = ledger.request('POST', '/servers/docs/withdraw');
  await eventually('it is withdrawn', async () => (await client.toolNames()).length === 0);
  for (const connection of others) connection.release();
  t.equal((await withdrawal).status, 200, 'its answer needs none of those for reports and jobs');
  for (const connection of reports) connection.release();
});

await t.test('a report that takes too long is stopped, and says so', onServer, async (t) => {
  const { options } = database.reports;
  t.intercept(options, 'query_timeout', { value: 0.05 });
  await database.sql.begin(async (tx) => {
    await tx`lock table audit_entries`;
    t.has(await ledger.request('GET', '/audit'), { status: 503, body: { code: 'read_timeout' } });
  });
});

const embedded = { skip: !database.embedded && 'only the embedded database has one connection' };

await t.test('on one connection, a command goes ahead of waiting reports', embedded, async (t) => {
  const { reports } = database;
  const slow = (sql) => sql`select pg_sleep(0.3)`;
  const ways = [
    () => slow(reports),
    () => reports.unsafe('select pg_sleep(0.3)'),
    () => reports.begin(slow),
    () => reports.reserve().then((own) => slow(own).finally(() => own.release())),
  ];
  const order = [];
  const pile = ways.map((way) => way().then(() => order.push('report')));
  await eventually('a report runs', () => database.sql.stats.idle === 0);
  // A command is many statements, each sent once the one before has been answered.
  for (const _ of times(10, Number)) await database.essential`select`;
  order.push('command');
  await Promise.all(pile);
  t.ok(order.indexOf('command') < 3, order.join());
  await t.rejects(reports`select 1 / ${reports`0`}`, /division by zero/);
  t.same([...(await reports`select 1 as one`)], [{ one: 1 }], 'a failure ends its turn');
});
