import t from 'tap';
import { forgetDeletedServers } from '../../application/servers/watch-servers.js';
import { history } from '../../projections/history/projection.js';
import { checkAsScheduled } from '../support/checks.js';
import { cliOf } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { projected, refillReadModels } from '../support/read-models.js';

const ledger = await startLedger(t, { MAX_MIB_IN_FLIGHT: '12' });
const { api, list } = ledger;

const names = Array.from({ length: 6 }, (_, n) => `t${n}`);
const examples = 'It lists enough to need room in the budget. '.repeat(1000);
const healthy = await startFixture(t, { tools: names.map((name) => tool(name, { examples })) });
const { id: healthyId } = await ledger.publish('healthy', healthy);

/** Changes a tool that is still served, and gives the wait for its withdrawal. */
function change() {
  const name = names.pop();
  healthy.tools.find((each) => each.name === name).description = 'Changed.';
  const isGone = async () => !(await list('/catalog?server=healthy')).some((e) => e.name === name);
  return () => eventually(`${name} is withdrawn`, isGone);
}

await t.test('a check waits for no projection that is halted or being filled', async (t) => {
  const { core } = ledger;
  const halt = t.capture(history, 'apply', () => Promise.reject(new Error('The test halts it.')));
  const manual = await ledger.request('POST', '/servers/healthy/checks');
  t.same([manual.status, manual.headers.get('mcp-ledger-reads-may-lag')], [200, null]);
  halt.restore();
  await projected(core);

  // History is set back to the start of the log, and gets nothing until the checks are over.
  const readAll = core.store.readAll.bind(core.store);
  const stuck = t.capture(core.store, 'readAll', async (after, limit) =>
    after === undefined ? [] : readAll(after, limit),
  );
  await core.sql`update projection_checkpoints set position = '' where name = 'history'`;
  await eventually('history is behind', async () => !(await core.runner.reach('0', 0)));
  const waits = t.capture(core.runner, 'reach', core.runner.reach.bind(core.runner));
  const withdrawn = change();
  await checkAsScheduled(ledger, 'healthy', { waitsForReads: false });
  await checkAsScheduled(ledger, 'healthy', { waitsForReads: false });
  await api('POST', '/servers/healthy/checks');
  t.same(
    waits().map(({ args: [, , projections] }) => projections),
    [['approved-catalog', 'access'], ['health']],
    'only a withdrawal waits for the catalog',
  );
  await withdrawn();
  t.ok(core.services.snapshot.isFresh());
  stuck.restore();
  await refillReadModels(core);
});

await t.test('what was kept about a deleted server is removed, and no more', async (t) => {
  const { services } = ledger.core;
  await eventually('the refilled read models are confirmed', () => services.snapshot.isFresh());
  const ids = {};
  for (const slug of ['deleted', 'disabled']) {
    ids[slug] = (await ledger.register(slug, healthy)).server.id;
  }
  await api('DELETE', '/servers/deleted');
  await api('PATCH', '/servers/disabled', { enabled: false });
  const kept = async () => new Set(await services.readingRequests.servers());
  t.same(await kept(), new Set([healthyId, ids.deleted, ids.disabled]));
  await forgetDeletedServers(services);
  t.same(await kept(), new Set([healthyId, ids.disabled]));
});

await t.test('a check is overdue while nobody makes it, unless none is to be made', async (t) => {
  const METRICS_TOKEN = 'm'.repeat(32);
  const settings = { timeoutSeconds: 1 };
  await ledger.api('POST', '/teams', { slug: 'old', name: 'Old' });
  await ledger.register('archived', healthy, settings, 'old');
  await ledger.api('POST', '/teams/old/archive');
  await api('PATCH', '/servers/disabled', settings);
  await ledger.register('late', healthy, settings);
  const overdue = async () =>
    (await list('/servers')).flatMap(({ slug, checkOverdueSince }) =>
      checkOverdueSince ? slug : [],
    );
  async function metrics() {
    const headers = { authorization: `Bearer ${METRICS_TOKEN}` };
    const text = await (await fetch(`${ledger.url}/metrics`, { headers })).text();
    return text.match(/^mcp_ledger_checks?_overdue.*/gm).join();
  }

  await ledger.restart({ HEALTH_CHECK_INTERVAL: '1s', METRICS_TOKEN });
  const { store } = ledger.core;
  const append = store.append.bind(store);
  const lost = t.capture(store, 'append', (stream, revision, events) =>
    events[0].data.slug === 'late'
      ? Promise.reject(new Error('Lost.'))
      : append(stream, revision, events),
  );
  t.same(await eventually('it is overdue', async () => (await overdue()).join()), 'late');
  const { health, checkOverdueSince } = await api('GET', '/servers/late');
  t.equal(Date.parse(checkOverdueSince) - Date.parse(health.at), 1000);
  t.match(await metrics(), /^mcp_ledger_checks_overdue 1,\w+_seconds\{server="late"\} [\d.]+$/);
  t.match((await cliOf(ledger)('servers show late')).stdout, /check overdue\nCheck due since/);
  t.intercept(ledger.core.settings, 'HEALTH_CHECK_INTERVAL', { value: 0 });
  t.same(await overdue(), [], 'none is overdue while checks are off');

  lost.restore();
  const isMade = async () => (await metrics()) === 'mcp_ledger_checks_overdue 0';
  await eventually('the check is made', isMade);
  await ledger.restart({ HEALTH_CHECK_INTERVAL: '0' });
});

const HUNG = 36;
const stuck = await startFixture(t);
const hungIds = [];
const waiting = new Map();

await t.test('hung servers do not delay a reading that a gateway asks for', async (t) => {
  for (let n = 0; n < HUNG; n++) {
    const settings = { timeoutSeconds: 120, auth: { mode: 'header', name: 'X-N', value: `n${n}` } };
    hungIds.push((await ledger.register(`hung-${n}`, stuck, settings)).server.id);
  }
  // They hang before any answer, in a list, or in answers that together fill the budget.
  stuck.intercept = (request, response) => {
    const n = Number(request.headers['x-n'].slice(1));
    if (n % 3 > 0 && request.method !== 'tools/list') return false;
    if (n % 3 === 2) response.writeHead(200).write(' '.repeat(900_000));
    return waiting.set(n, (waiting.get(n) ?? 0) + 1);
  };
  const { readingRequests } = ledger.core.services;
  for (const id of hungIds) await readingRequests.askAfterListChanged(id);
  await eventually('all of them hang', () => waiting.size === HUNG);
  const withdrawn = change();
  await readingRequests.askAfterListChanged(healthyId);
  await t.resolves(withdrawn());
  await ledger.core.sql`update server_watch set notices = 0`;
});

await t.test('hung servers delay neither a restart nor the checks of a healthy one', async (t) => {
  waiting.clear();
  await ledger.restart({ HEALTH_CHECK_INTERVAL: '1s' });
  await eventually('all of them hang', () => waiting.size === HUNG);
  for (let times = 0; times < 2; times++) await change()();
  t.same(new Set(waiting.values()), new Set([1]), 'no server has two checks at once');

  await ledger.restart({ HEALTH_CHECK_INTERVAL: '0' });
  t.match(await list('/servers/hung-0/checks'), { length: 1 }, 'a shutdown is no failed check');
});
