import t from 'tap';
import { systemCommand } from '../../application/command.js';
import { servers } from '../../domain/server/server.js';
import { noticesAfter } from '../../projections/pending-changes/queries.js';
import { cliOf } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { failStoringAfter } from '../support/failing-store.js';
import { checkAsScheduled } from '../support/checks.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { wholeLog } from '../support/whole-log.js';

const ledger = await startLedger(t);
const { api, list } = ledger;

const inSnapshot = (slug) =>
  [...ledger.core.services.snapshot.current().catalog.values()].find(
    ({ server }) => server.slug === slug,
  );
const resource = (name, rest = {}) => ({ name, uri: `memo:${name}`, ...rest });

t.test('the snapshot names what is listed or was approved, and is served to nobody', async (t) => {
  const resources = [resource('kept'), resource('left'), resource('odd', { size: 'large' })];
  const fixture = await startFixture(t, { resources, tools: [tool('a')] });
  await ledger.publish('withheld', fixture);
  const withheldAfter = async (...listed) => {
    fixture.resources = listed;
    await ledger.refresh('withheld');
    return inSnapshot('withheld').withheld.map(({ name }) => name);
  };
  t.strictSame(inSnapshot('withheld').withheld, [{ kind: 'resource', name: 'memo:odd' }]);
  const [kept, left] = resources;
  t.same(await withheldAfter(kept, resource('passing')), ['memo:left', 'memo:odd']);
  t.same(await withheldAfter(kept, left), ['memo:odd'], 'its own team is served what returns');
  t.same(await withheldAfter(kept), ['memo:left', 'memo:odd']);
});

const changed = (name) => tool(name, { description: 'Changed.' });
const many = (count, make = tool) => Array.from({ length: count }, (_, i) => make(`t${i}`));
const served = async (slug) => (await list(`/catalog?server=${slug}`)).map(({ name }) => name);
const capabilities = async (slug) =>
  Object.fromEntries((await list(`/servers/${slug}/capabilities`)).map((c) => [c.name, c]));
const eventsOf = async (slug) =>
  (await wholeLog(ledger.core.store)).filter(({ stream }) => stream === `server-${slug}`);
const noticesOf = async (slug, type) =>
  (await noticesAfter(ledger.core.sql, '', new Date(0).toISOString(), 1000)).filter(
    ({ notice }) => notice.server.slug === slug && notice.type === type,
  );
const failing = (method, cursor?) => (request) =>
  request.method === method && request.params.cursor === cursor && request.fail(-32603, 'Broken');
const hanging = (method) => (request) => request.method === method;
const nested = (depth) => (depth === 0 ? {} : { inner: nested(depth - 1) });

const KEY = 'a-key-that-is-long-enough-to-be-one';
const huge = { padding: 'x'.repeat(70_000) };
const newPrompt = { name: 'p', description: 'Changed.' };

/** How a server comes to fail, and the approved capability that has changed beside the failure. */
const FAILURES = {
  'a later kind fails': ['a', { tools: [changed('a')], intercept: failing('prompts/list') }],
  'an earlier kind fails': ['p', { prompts: [newPrompt], intercept: failing('tools/list') }],
  'a later kind hangs': ['a', { tools: [changed('a')], intercept: hanging('prompts/list') }],
  'an earlier kind hangs': ['p', { prompts: [newPrompt], intercept: hanging('tools/list') }],
  'a later page fails': [
    'a',
    {
      tools: [changed('a'), tool('new'), tool('b')],
      pageSize: 2,
      intercept: failing('tools/list', '2'),
    },
  ],
  'its page has a bad cursor': [
    'a',
    {
      intercept: (r) =>
        r.method === 'tools/list' && r.reply({ tools: [changed('a')], nextCursor: 7 }),
    },
  ],
  'an earlier entry is too large': ['a', { tools: [tool('x', huge), changed('a')], pageSize: 1 }],
  'its neighbour is too deep': ['a', { tools: [tool('x', nested(100)), changed('a')] }],
  'too many pages come before it': ['a', { tools: [...many(700), changed('a')] }],
  'its page is too long': ['a', { tools: [...many(700), changed('a')], pageSize: 1000 }],
  'its neighbour holds the key': ['a', { tools: [tool('x', { title: KEY }), changed('a')] }],
  'it is too large itself': ['a', { tools: [tool('a', huge)] }],
  'it is too deep itself': ['a', { tools: [tool('a', nested(100))] }],
  'it is 100,000 levels deep': [
    'a',
    {
      intercept: (r) =>
        r.method === 'tools/list' &&
        r.reply(`{"tools":[{"name":"a","x":${'['.repeat(100_000)}${']'.repeat(100_000)}}]}`),
    },
  ],
  'it is too large for its page': [
    'a',
    { tools: [tool('b'), tool('a', { padding: 'x'.repeat(2 ** 20) })], pageSize: 1 },
  ],
  'it is too large, and repeated as it was': ['a', { tools: [tool('a', huge), tool('a')] }],
  'it holds the key itself': ['a', { tools: [tool('a', { title: KEY })] }],
};

for (const [index, [how, [name, broken]]] of Object.entries(FAILURES).entries()) {
  t.test(`a changed definition is withdrawn, and nothing else moves, when ${how}`, async (t) => {
    const slug = `failing-${index}`;
    const sound = { tools: [tool('a'), tool('b')], prompts: [{ name: 'p' }], intercept: undefined };
    const fixture = await startFixture(t, sound);
    await ledger.publish(slug, fixture, { auth: { mode: 'header', name: 'X-Key', value: KEY } });
    if (how.endsWith('hangs')) await api('PATCH', `/servers/${slug}`, { timeoutSeconds: 2 });
    Object.assign(fixture, broken);
    t.equal((await ledger.refresh(slug)).ok, false);
    const statuses = Object.values(await capabilities(slug)).map((c) => [c.name, c.status]);
    t.same(Object.fromEntries(statuses), {
      a: 'approved',
      b: 'approved',
      p: 'approved',
      [name]: 'changed',
    });
    t.same(
      await served(slug),
      ['p', 'a', 'b'].filter((each) => each !== name),
    );
    await ledger.refresh(slug);
    const events = await eventsOf(slug);
    t.equal(events.filter(({ type }) => type === 'CapabilityChanged').length, 1, 'only once');
    t.ok(events.every(({ metadata }) => metadata.version === 1));

    Object.assign(fixture, sound);
    await api('PATCH', `/servers/${slug}`, { timeoutSeconds: 30 });
    t.match(await ledger.refresh(slug), { ok: true, added: 0, changed: 1, gone: 0 });
    t.same(await served(slug), ['p', 'a', 'b']);
    await api('DELETE', `/servers/${slug}`);
  });
}

t.test('no key that a server echoed is in the log', async (t) => {
  t.notMatch(JSON.stringify(await wholeLog(ledger.core.store)), KEY);
});

t.test('a scheduled reading that fails withdraws too, and reviewers are told', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('a'), tool('b')] });
  await ledger.publish('watched', fixture);
  Object.assign(fixture, { tools: [changed('a')], intercept: failing('prompts/list') });
  await checkAsScheduled(ledger);
  t.same(await served('watched'), ['b']);
  t.equal((await noticesOf('watched', 'change.waiting')).length, 1);
  const { length } = await eventsOf('watched');
  await checkAsScheduled(ledger);
  t.equal((await eventsOf('watched')).length, length, 'the same failure again records nothing');
});

t.test('a change of many is withdrawn before any new text is stored', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('kept'), ...many(60)] });
  await ledger.publish('many', fixture);
  fixture.tools = [tool('kept'), ...many(59, changed)];
  const mend = failStoringAfter(ledger.core.store, 0);
  t.equal((await ledger.request('POST', '/servers/many/refresh')).status, 500);
  mend();
  t.same(await served('many'), ['kept']);
  t.match(await list('/servers/many/timeline'), [{ summary: /^Withdrew 60 definitions/ }]);
  t.match(await ledger.refresh('many'), { changed: 59, gone: 1 });
  t.match(await list('/servers/many/changes'), Array(59).fill({ timesChanged: 1 }));
  t.notOk((await capabilities('many')).t0.invalid);
  t.ok((await eventsOf('many')).every(({ metadata }) => metadata.version === 1));
});

t.test('a tool that works only as a task is shown with the reason, and not served', async (t) => {
  const tools = ['required', 'optional'].map((taskSupport) =>
    tool(taskSupport, { execution: { taskSupport } }),
  );
  await ledger.publish('tasks', await startFixture(t, { tools }));
  t.same(await served('tasks'), ['optional']);
  t.match((await capabilities('tasks')).required.invalid, /works only as a task/);
  const { stdout } = await cliOf(ledger)('servers capabilities tasks required');
  t.match(stdout, /Never served: .*works only as a task/);
});

t.test('a server is read again with new credentials, once it is enabled', async (t) => {
  const intercept = (request, response) =>
    !request.headers['x-key'].startsWith('right') && response.writeHead(401).end();
  const auth = (value) => ({ auth: { mode: 'header', name: 'X-Key', value } });
  const edit = async (settings) => (await api('PATCH', '/servers/keyed', settings)).refresh?.ok;
  await ledger.register('keyed', await startFixture(t, { intercept }), auth('wrong'));
  t.equal(await edit(auth('right')), true);
  t.equal(await edit({ name: 'Other', ...auth(undefined) }), undefined);
  t.equal(await edit({ enabled: false, ...auth('right too') }), undefined);
  t.equal(await edit({ enabled: true }), true);
  await edit({ enabled: false });
  t.equal(await edit({ enabled: true }), undefined);
});

/** A published server whose verdicts are the wrong way round, as if by the rules of another release. */
async function misjudged(t, slug) {
  const task = tool('task', { execution: { taskSupport: 'required' }, title: slug });
  const fixture = await startFixture(t, { tools: [tool('plain'), task] });
  await ledger.publish(slug, fixture, { driftWatch: false });
  await ledger.gateway(slug);
  await ledger.core.services.commands.execute(systemCommand(), servers, slug, (state) =>
    Array.from(state.capabilities.values(), ({ kind, name, fingerprint, invalid }) => ({
      type: 'CapabilityChanged',
      data: { kind, name, fingerprint, invalid: invalid ? undefined : 'An earlier rule' },
    })),
  );
  t.same(await served(slug), ['task']);
  return fixture;
}

t.test('a reading corrects verdicts both ways, and counts no change', async (t) => {
  await misjudged(t, 'reread');
  t.match(await ledger.refresh('reread'), { changed: 0 });
  t.same(await served('reread'), ['plain']);
});

t.test('a start corrects verdicts without the server, and the past stays as it was', async (t) => {
  await (await misjudged(t, 'restarted')).close();
  const before = new Date().toISOString();
  await ledger.restart();
  await eventually(
    'the verdicts are corrected',
    async () => (await served('restarted')).join() === 'plain',
  );
  const then = await list(`/audit/gateways/restarted/served?at=${before}`);
  t.same(
    then.map(({ name }) => name),
    ['task'],
  );
  t.match(await capabilities('restarted'), {
    plain: { status: 'approved' },
    task: { status: 'approved' },
  });
  t.match(await api('GET', '/servers/restarted'), { pendingChanges: 0 });
  t.same(await noticesOf('restarted', 'change.waiting'), []);
  t.match((await eventsOf('restarted')).at(-1).metadata, {
    version: 1,
    actor: 'system',
    audit: { action: 'capability.rejudge' },
  });
  const [step] = await list('/servers/restarted/capabilities/timeline?kind=tool&name=task');
  t.match(step.summary, /^Found invalid: .*only as a task/);
  t.match(await list('/servers/restarted/timeline'), [{ summary: /^Found \w+ (in)?valid/ }]);
});
