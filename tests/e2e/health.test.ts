import { randomBytes } from 'node:crypto';
import t from 'tap';
import { systemCommand } from '../../application/command.js';
import { trimChecks } from '../../application/servers/check-server.js';
import { health, nextCheck } from '../../domain/health/check.js';
import { healthStatuses } from '../../projections/health/queries.js';
import { checkAsScheduled } from '../support/checks.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startLedger } from '../support/ledger.js';
import { dumpReadModels, projected, refillReadModels } from '../support/read-models.js';

const newKey = () => randomBytes(32).toString('base64');
const ledger = await startLedger(t, { ENCRYPTION_KEY: newKey() });
const { api, list } = ledger;

const round = () => checkAsScheduled(ledger);
const check = (slug) => api('POST', `/servers/${slug}/checks`);
const answering = (status) => (_, response) => response.writeHead(status).end();

async function registered(t, slug, options = {}, settings = {}, team?) {
  const fixture = await startFixture(t, { tools: [tool('a'), tool('b')], ...options });
  const server = await ledger.publish(slug, fixture, settings, team);
  t.teardown(() => ledger.request('DELETE', `/servers/${slug}`));
  return { fixture, server };
}

t.test('a failing server shows since when, until it answers again', async (t) => {
  const { fixture } = await registered(t, 'flaky');
  const standing = async () => (await api('GET', '/servers/flaky')).health;
  fixture.intercept = answering(503);
  t.match(await check('flaky'), {
    ok: false,
    trigger: 'manual',
    httpStatus: 503,
    latencyMs: Number,
  });
  fixture.intercept = answering(401);
  await check('flaky');
  const [second, first] = await list('/servers/flaky/checks');
  t.same([first.error.code, second.error.code], ['unreachable', 'credentials_refused']);
  t.match(await standing(), { at: second.at, failingSince: first.at });
  t.equal((await list('/catalog?server=flaky')).length, 2, 'a failed check withdraws nothing');
  fixture.intercept = undefined;
  await check('flaky');
  t.hasStrict(await standing(), { ok: true, failingSince: undefined });
});

t.test('a server that greets but cannot be listed fails until it is listed again', async (t) => {
  const { fixture } = await registered(t, 'shy', {}, { driftWatch: false });
  const view = () => api('GET', '/servers/shy');
  const { revision } = await view();
  fixture.intercept = ({ method }, response) =>
    method === 'tools/list' && response.writeHead(401).end();
  t.match(await check('shy'), { ok: false, error: { code: 'credentials_refused' } });
  await round();
  t.match(await view(), {
    health: { ok: false },
    trouble: { code: 'sign_in_required', mendedBy: 'editor' },
  });
  fixture.intercept = undefined;
  fixture.tools[0].description = 'A check records no change.';
  await round();
  t.hasStrict(await view(), { trouble: undefined, revision, health: { ok: true } });
  fixture.requests.length = 0;
  await round();
  t.same(fixture.received('tools/list'), [], 'after that a handshake is enough again');
});

t.test('a server whose calls all fail is marked, until one works or it is mended', async (t) => {
  const { fixture } = await registered(t, 'broken');
  const { url, key } = await ledger.gateway('broken');
  async function troubleAfter(times, answer) {
    fixture.intercept = (request, response) =>
      request.method === 'tools/call' && answer?.(request, response);
    const recorded = (await list('/calls?server=broken')).length + times;
    for (let made = 0; made < times; made++) await gatewayClient(url, key).call('broken__a');
    await eventually(
      'recorded',
      async () => (await list('/calls?server=broken')).length === recorded,
    );
    return (await list('/servers')).find(({ slug }) => slug === 'broken').trouble?.code;
  }
  const toolError = (request) => request.reply({ content: [], isError: true });
  t.equal(await troubleAfter(4, (request) => request.fail(-32602, 'Bad arguments')), undefined);
  t.equal(await troubleAfter(2, answering(500)), undefined);
  t.equal(await troubleAfter(1, (request) => request.fail(-32603, 'Down')), 'calls_failing');
  await check('broken');
  t.equal(await troubleAfter(0), 'calls_failing', 'a check that passes proves nothing of calls');
  t.equal(await troubleAfter(1), undefined);
  t.equal(await troubleAfter(9, toolError), undefined);
  t.equal(await troubleAfter(1, toolError), 'calls_failing');
  await api('PATCH', '/servers/broken', { auth: { mode: 'header', name: 'X-Key', value: 'new' } });
  t.equal(await troubleAfter(0), undefined, 'calls with the old key no longer count');
});

t.test('the latest 100 checks are listed, newest first', async (t) => {
  const { server } = await registered(t, 'many');
  const { store } = ledger.core;
  const { actor, requestId } = systemCommand();
  const events = Array.from({ length: 130 }, (_, latencyMs) => ({
    id: crypto.randomUUID(),
    type: 'HealthChecked',
    data: { ok: true, latencyMs, trigger: 'scheduled', slug: 'many', endpoint: 0 },
    metadata: { version: 1, actor, requestId, at: new Date().toISOString() },
  }));
  await store.append(`${health.category}-${server.id}`, 0, events);
  await projected(ledger.core);
  const latencies = (await list('/servers/many/checks')).map(({ latencyMs }) => latencyMs);
  t.same(
    latencies,
    Array.from({ length: 100 }, (_, i) => 129 - i),
  );
});

t.test(
  'retention removes old checks, and no answer, read model or audit root shows it',
  async (t) => {
    const fixture = await startFixture(t, { intercept: answering(503) });
    const { server } = await ledger.register('aged', fixture, { enabled: false });
    t.teardown(() => api('DELETE', '/servers/aged'));
    const { sql, store } = ledger.core;
    const stream = `${health.category}-${server.id}`;
    const HOUR_MS = 3_600_000;
    const began = Date.now() - 600 * HOUR_MS;
    // An hourly check for 25 days, with a short outage, and then one that has not ended.
    const events = [];
    for (let hour = 0; hour < 600; hour++) {
      const ok = hour < 10 || (hour >= 20 && hour < 30);
      const data = { ok, latencyMs: hour, trigger: 'scheduled', slug: 'aged', endpoint: 0 };
      const at = new Date(began + (hour + 0.5) * HOUR_MS).toISOString();
      const metadata = { version: 1, ...systemCommand(), at };
      events.push({ id: crypto.randomUUID(), ...nextCheck(events.at(-1), data), metadata });
    }
    await store.append(stream, -1, events);
    await api('PATCH', '/servers/aged', { enabled: true });
    await check('aged');
    const recent = (await store.readLast(stream)).revision + 1 - events.length;

    const observe = async () => ({
      health: (await api('GET', '/servers/aged')).health,
      checks: await list('/servers/aged/checks'),
      checkpoint: await api('GET', '/audit/checkpoint'),
      readModels: await dumpReadModels(sql),
    });
    async function keptAfter(hours) {
      const { signal } = new AbortController();
      await trimChecks(store, await healthStatuses(sql), hours * HOUR_MS, signal);
      let kept = 0;
      for await (const batch of store.readStream(stream)) kept += batch.length;
      return kept;
    }
    const before = await observe();
    t.equal(before.health.failingSince, events[30].metadata.at);
    t.equal(await keptAfter(14 * 24), 1 + 14 * 24 + recent, 'those of 14 days, and one before');
    await refillReadModels(ledger.core);
    t.strictSame(await observe(), before);
    t.equal(await keptAfter(1), 100, 'the latest 100 stay, however old');
    t.strictSame((await observe()).checks, before.checks);
    t.match(await check('aged'), { ok: false });
  },
);

t.test('a late check of an earlier URL is dropped, and a new URL starts afresh', async (t) => {
  const last = { data: { ok: false, endpoint: 1 }, metadata: { at: 'then' } };
  t.equal(nextCheck(last, { ok: true, endpoint: 0 }), undefined);
  t.equal(nextCheck(last, { ok: false, endpoint: 1 }).data.failingSince, 'then');
  t.equal(nextCheck(last, { ok: false, endpoint: 2 }).data.failingSince, undefined);
});

t.test(
  'a scheduled check adds nothing to an unchanged server, and withdraws a change',
  async (t) => {
    const { fixture, server } = await registered(t, 'watched');
    await round();
    const { readAt } = await api('GET', '/servers/watched');
    t.ok(readAt > server.readAt, 'it counts as read, though nothing differed');
    fixture.intercept = answering(500);
    await round();
    t.equal((await api('GET', '/servers/watched')).readAt, readAt);
    t.equal((await api('GET', '/servers/watched')).revision, server.revision);
    t.match(await list('/servers/watched/checks'), [
      { trigger: 'scheduled', ok: false },
      { trigger: 'scheduled', ok: true },
    ]);

    fixture.intercept = undefined;
    fixture.tools[0].description = 'Quietly changed.';
    await round();
    t.match(await list('/catalog?server=watched'), { length: 1, 0: { name: 'b' } });
    t.match((await list('/servers/watched/history')).at(-1), {
      type: 'RefreshCompleted',
      actor: 'system',
      data: { trigger: 'scheduled', changed: 1 },
    });
  },
);

t.test('with drift watch off, a scheduled check lists nothing', async (t) => {
  const { fixture } = await registered(t, 'unwatched', {}, { driftWatch: false });
  fixture.requests.length = 0;
  await round();
  t.same([fixture.received('initialize').length, fixture.received('tools/list').length], [1, 0]);
});

t.test(
  'disabled servers and those of archived teams are neither checked nor in the catalog',
  async (t) => {
    await api('POST', '/teams', { slug: 'old', name: 'Old' });
    const all = [await registered(t, 'disabled'), await registered(t, 'archived', {}, {}, 'old')];
    await api('PATCH', '/servers/disabled', { enabled: false });
    await api('POST', '/teams/old/archive');
    for (const { fixture } of all) fixture.requests.length = 0;
    await round();
    t.same([all.flatMap(({ fixture }) => fixture.requests), await list('/catalog')], [[], []]);
    t.match((await api('GET', '/servers/archived')).trouble, {
      code: 'team_archived',
      mendedBy: 'platform_admin',
    });
    await api('PATCH', '/servers/disabled', { enabled: true });
    await api('POST', '/teams/old/restore');
    t.equal((await list('/catalog')).length, 4);
  },
);

t.test(
  'after a restart the schedule runs by itself, and a lost key is a settings problem',
  async (t) => {
    const auth = { mode: 'header', name: 'X-Key', value: 'a-long-secret' };
    const keyed = await registered(t, 'keyed', {}, { auth });
    const { fixture } = await registered(t, 'drifting');
    keyed.fixture.requests.length = 0;
    await ledger.restart({ HEALTH_CHECK_INTERVAL: '1s', ENCRYPTION_KEY: newKey() });
    await eventually(
      'a first round',
      async () => (await list('/servers/drifting/checks')).length > 1,
    );
    fixture.tools.pop();
    await eventually(
      'it is withdrawn',
      async () => (await list('/catalog?server=drifting')).length === 1,
    );
    t.equal((await check('keyed')).error.code, 'settings_problem');
    t.equal((await api('GET', '/servers/keyed')).auth.valueSet, false);
    t.same(keyed.fixture.requests, []);
  },
);
