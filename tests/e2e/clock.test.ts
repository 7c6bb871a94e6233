import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { HOUR_MS } from '../../domain/time.js';
import { createDetectionCounter } from '../../infrastructure/oauth/detections-table.js';
import { createLeases } from '../../infrastructure/replicas/leases.js';
import { createReadingRequests } from '../../infrastructure/replicas/reading-requests.js';
import { createWebhookDeliveries } from '../../infrastructure/webhooks/deliveries-table.js';
import { movableClock } from '../support/clock.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startLedger, TEAM } from '../support/ledger.js';
import { startServeProcess } from '../support/serve-process.js';
import { createStorage } from '../support/storage.js';

t.test('a new installation goes on when its clock is set back two hours', async (t) => {
  const { settings, remove } = await createStorage();
  t.teardown(remove);
  const clock = movableClock(settings.DATA_DIR);
  const limits = { RATE_LIMIT_PER_KEY: '2', HEALTH_CHECK_INTERVAL: '1s' };
  const ledger = await startServeProcess({ ...settings, ...clock.settings, ...limits });
  t.teardown(() => ledger.stop('SIGKILL'));
  await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  const fixture = await startFixture(t, { tools: [tool('a')] });
  await ledger.publish('docs', fixture);
  const { url, key } = await ledger.gateway('docs');
  const call = () => gatewayClient(url, key).call('docs__a');
  await call();

  await clock.setOffBy(-2 * HOUR_MS);
  t.ok((await call()).result, 'the identity key that was made "later" signs');
  t.match((await call()).headers.get('retry-after'), /^([1-5]?\d|60)$/);
  const [earlier, later] = await ledger.list('/calls?outcome=ok');
  t.ok(Date.parse(earlier.at) - Date.parse(later.at) > HOUR_MS, 'the clock did move');
  fixture.tools[0].title = 'Changed';
  await eventually('drift watch sees the change', async () => {
    return (await ledger.api('GET', '/servers/docs')).pendingChanges === 1;
  });
  await eventually('the read models are confirmed', async () => {
    return (await (await fetch(`${ledger.url}/readyz`)).json()).status === 'ready';
  });
});

// A database whose clock has been set back finds its own times two hours ahead.
t.test("a database's clock that is set back", async (t) => {
  const ledger = await startLedger(t, { MAX_STALENESS: '1s' });
  const { sql, runner, services } = ledger.core;
  const ahead = (table, ...columns) =>
    sql.unsafe(
      `update ${table} set ${columns.map((each) => `${each} = ${each} + interval '2 hours'`).join()}`,
    );

  await t.test('frees a lease', async (t) => {
    const [dead, next] = [0, 1].map(() => createLeases({ essential: sql, embedded: false }));
    await dead.hold('test', 15_000);
    t.equal(await next.hold('test', 3000), false);
    await ahead('leases', 'held_until');
    t.equal(await next.hold('test', 3000), true);
  });

  await t.test('begins a new minute of detections', async (t) => {
    const count = () => createDetectionCounter(sql)('person');
    t.match([await count(), await count()], [{ count: 1 }, { count: 2 }]);
    await ahead('detections', 'minute_ends_at');
    t.same(await count(), { count: 1, secondsLeft: 60 });
  });

  await t.test('puts off neither a reading nor a delivery', async (t) => {
    const rolledBack = new Error('The jobs never see these rows.');
    const inPrivate = sql.begin(async (tx) => {
      const [readings, deliveries] = [createReadingRequests(tx), createWebhookDeliveries(tx)];
      await readings.askAfterListChanged('server');
      await deliveries.add([{ webhookId: 'hook', id: 'msg', type: 'test', body: '{}' }]);
      await deliveries.claim('hook', ['test'], 30);
      await deliveries.record({ webhookId: 'hook', id: 'msg', body: '{}' }, { error: 'No' }, 60);
      t.equal((await readings.claim([])).length, 1);
      t.same([...(await readings.claim([])), ...(await deliveries.due())], []);
      await tx`update server_watch set due_at = due_at + interval '2 hours'`;
      await tx`
        update webhook_deliveries set next_attempt_at = next_attempt_at + interval '2 hours',
          last_attempt_at = last_attempt_at + interval '2 hours'`;
      t.equal((await readings.claim([])).length, 1);
      t.same(await deliveries.due(), ['hook']);
      throw rolledBack;
    });
    await t.rejects(inPrivate, rolledBack);
  });

  await t.test('is confirmed at its new time', async (t) => {
    await ahead('projection_checkpoints', 'confirmed_at');
    const future = () => sql`select from projection_checkpoints where confirmed_at > now()`;
    await eventually('no confirmation lies ahead', async () => (await future()).length === 0);
    t.ok(await eventually('it serves', () => services.snapshot.isFresh()));
  });

  await t.test('does not keep gateways serving while nothing confirms them', async (t) => {
    await runner.stop();
    await ahead('projection_checkpoints', 'confirmed_at');
    await eventually('it is stale', () => !services.snapshot.isFresh());
    // Nor does the moment come again at which the clock passes the last confirmation.
    await sql`update projection_checkpoints set confirmed_at = now() + interval '1500 ms'`;
    await services.snapshot.sync();
    await sleep(1200);
    await services.snapshot.sync();
    t.equal(services.snapshot.isFresh(), false);
  });
});
