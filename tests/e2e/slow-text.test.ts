import t from 'tap';
import { createJudge } from '../../application/servers/judge.js';
import { rejudgingJob } from '../../application/servers/rejudge-definitions.js';
import { deferred } from '../../domain/deferred.js';
import { withTexts } from '../../projections/approved-catalog/load.js';
import { listedCapabilities, serverRevisions } from '../../projections/approved-catalog/queries.js';
import { cliOf } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';

const ledger = await startLedger(t);
const { api, list } = ledger;
const { services, textWork, sql } = ledger.core;
const cli = cliOf(ledger);

const served = async (slug) => (await list(`/catalog?server=${slug}`)).map(({ name }) => name);
const reasons = async (slug) => (await list(`/servers/${slug}/capabilities`)).map((c) => c.invalid);
const overrun = () => ({ value: undefined, ms: 1 });

/** Has `handle(run)` answer the tasks called `task`, until the function that it gives is called. */
function intercept(t, task, handle) {
  const { run } = textWork;
  textWork.run = async (id, name, input) =>
    name === task ? handle(() => run(id, name, input)) : run(id, name, input);
  const restore = () => void (textWork.run = run);
  t.teardown(restore);
  return restore;
}

t.test('a schema that would take seconds to check is invalid, with that reason', async (t) => {
  const output = (name, rest) => tool(name, { outputSchema: { type: 'object', ...rest } });
  const tools = [
    output('classes', { pattern: '\\P{L}'.repeat(10_000) }),
    output('ids', {
      $id: `https://example.com/${'a/'.repeat(15_000)}`,
      allOf: Array.from({ length: 2000 }, (_, n) => ({ $id: n.toString(36) })),
    }),
    tool('plain'),
  ];
  await ledger.publish('costly', await startFixture(t, { tools }));
  t.same(await served('costly'), ['plain']);
  t.match(await reasons('costly'), [/too long: .*classes/, /too long: .*\$id/, undefined]);
});

t.test('a check that overruns is invalid until a later one finishes, and no longer', async (t) => {
  const restore = intercept(t, 'judge', overrun);
  await ledger.publish('stalled', await startFixture(t, { tools: [tool('stalled')] }));
  t.same(await served('stalled'), []);
  t.match((await cli('servers capabilities stalled stalled')).stdout, /Never served: .*deadline/);

  let now = 0;
  services.judge = createJudge(textWork, () => now);
  const job = rejudgingJob(services, {
    servers: () => serverRevisions(sql),
    listedBy: (id) => listedCapabilities(sql, id),
    withTexts: (listed) => withTexts(sql, listed, String),
  });
  await job.run(new AbortController().signal);
  await ledger.refresh('costly');
  t.same(await served('costly'), ['plain'], 'a verdict that was final stays');
  t.match(await reasons('costly'), [/classes/, /\$id/, undefined]);
  restore();
  now += 60_000;
  await job.run(new AbortController().signal);
  t.same(await served('stalled'), ['stalled']);
});

t.test('a changed definition is withdrawn while its new text is being judged', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('changes'), tool('stays')] });
  await ledger.publish('judging', fixture);
  const [held, judged] = [deferred(), []];
  intercept(t, 'judge', (run) => (judged.push(run), held.promise.then(run)));
  fixture.tools[0] = tool('changes', { title: 'Changed' });
  const refreshing = ledger.refresh('judging');
  await eventually('it is withdrawn', async () => (await served('judging')).join() === 'stays');
  held.resolve();
  t.match(await refreshing, { ok: true, changed: 1 });
  t.same(await reasons('judging'), [undefined, undefined]);
  t.equal(judged.length, 1, 'what is unchanged is not judged again');
});

t.test(
  "a page's wait is not the server's latency, and its overrun withdraws nothing",
  async (t) => {
    const fixture = await startFixture(t, { tools: [tool('a')], capabilities: { tools: {} } });
    await ledger.publish('waiting', fixture);
    const wait = () => new Promise((resolve) => setTimeout(resolve, 1000));
    const restore = intercept(t, 'readPage', (run) => wait().then(run));
    const began = performance.now();
    await ledger.refresh('waiting');
    const [{ latencyMs }] = await list('/servers/waiting/checks');
    t.ok(latencyMs < performance.now() - began - 990);
    restore();
    intercept(t, 'readPage', overrun);
    t.match(await ledger.refresh('waiting'), { error: { code: 'timeout', message: /deadline/ } });
    t.same(await served('waiting'), ['a']);
  },
);

for (const task of ['rate', 'analyse']) {
  t.test(`a change that overruns in "${task}" is shown whole, as of high risk`, async (t) => {
    const requiring = (...required) => tool(task, { inputSchema: { type: 'object', required } });
    const [before, after] = [requiring('a', 'b'), requiring('b', 'a')];
    const fixture = await startFixture(t, { tools: [before] });
    await ledger.publish(task, fixture);
    fixture.tools = [after];
    await ledger.refresh(task);
    intercept(t, task, overrun);
    const shown = { risk: 'high', edits: [{ path: '', before, after, reasons: [/deadline/] }] };
    t.match(await list(`/servers/${task}/changes`), [{ ...shown, definition: after }]);
    const { items, revision } = await api('GET', `/servers/${task}/changes/groups`);
    t.match(items, [shown]);
    t.match((await cli(`changes ${task}`)).stdout, /HIGH[^]*deadline[^]*required/);
    await api('POST', `/servers/${task}/changes/accept`, { revision, groups: [items[0].id] });
    t.same(await served(task), [task]);
  });
}

t.test('a page of large definitions ends early, and the next goes on from there', async (t) => {
  const tools = Array.from({ length: 36 }, (_, n) => tool(`t${n}`, { x: 'x'.repeat(60_000) }));
  await ledger.publish('large', await startFixture(t, { tools, pageSize: 12 }));
  await ledger.gateway('large');
  const paths = ['/servers/large/capabilities', '/catalog?server=large'];
  for (const path of [...paths, '/audit/gateways/large/served']) {
    t.equal((await api('GET', path)).items.length, 34, path);
    const names = (await list(path)).map(({ definition }) => definition.name);
    t.same(names, tools.map(({ name }) => name).sort());
  }
});
