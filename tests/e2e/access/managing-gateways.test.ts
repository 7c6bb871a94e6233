import t from 'tap';
import { cliOf } from '../../support/cli.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { startLedger, TEAM } from '../../support/ledger.js';
import { addPerson, outcome } from '../../support/people.js';

const ledger = await startLedger(t);
const { api } = ledger;
await api('POST', '/teams', { slug: 'agents', name: 'Agents' });
const consumer = await addPerson(ledger, { role: 'admin', team: 'agents' });
const { key } = await consumer.api('POST', '/keys', { name: 'agent' });

const toolsAt = (slug) => gatewayClient(`${ledger.url}/mcp/${slug}`, key).toolNames();
const serving = (...names) => startFixture(t, { tools: names.map((name) => tool(name)) });
const create = (slug, servers) =>
  consumer.api('POST', '/gateways', { slug, name: slug, team: 'agents', servers });

/** Each capability, with `served` or why it is not. */
async function standing(slug, reader = { api: consumer.api }) {
  const all = (await reader.api('GET', `/gateways/${slug}`)).serving.flatMap(
    (each) => each.capabilities,
  );
  return Object.fromEntries(
    all.map(({ name, served, unavailable }) => [name, served ? 'served' : unavailable.reason]),
  );
}

t.test(
  'a gateway serves whole servers or named capabilities, a string naming a tool',
  async (t) => {
    await ledger.publish(
      'files',
      await startFixture(t, { tools: [tool('read'), tool('write')], prompts: [{ name: 'read' }] }),
    );
    const made = await create('picky', [
      { slug: 'files', capabilities: ['read', { kind: 'prompt', name: 'read' }] },
    ]);
    t.has(made, { url: `${ledger.url}/mcp/picky`, team: 'agents', mayUse: true, mayManage: true });
    t.same(made.servers[0].capabilities, [
      { kind: 'tool', name: 'read' },
      { kind: 'prompt', name: 'read' },
    ]);
    t.same(await toolsAt('picky'), ['files__read']);
    await consumer.api('PATCH', '/gateways/picky', { servers: [{ slug: 'files' }] });
    t.same(await toolsAt('picky'), ['files__read', 'files__write']);
    await consumer.api('DELETE', '/gateways/picky');
    t.equal((await gatewayClient(made.url, key).rpc('tools/list')).status, 404);
    t.not((await create('picky', [])).id, made.id);
  },
);

t.test('a bad selection or grant is refused by its field, and creates nothing', async (t) => {
  await ledger.register('hidden', await serving('secret'));
  const files = { slug: 'files' };
  const cases: [string, object][] = [
    ['servers.1', { servers: [files, files] }],
    ['servers.0.slug', { servers: [{ slug: 'hidden' }] }],
    ['servers.0.slug', { servers: [{ slug: 'hidden' }], team: 'agents' }],
    ['servers.0.serverId', { servers: [{ ...files, serverId: ledger.admin }] }],
    ['servers.0.capabilities', { servers: [{ ...files, capabilities: [] }] }],
    ['servers.0.capabilities.0', { servers: [{ ...files, capabilities: ['raed'] }] }],
    ['servers.0.capabilities.0', { servers: [{ ...files, capabilities: [7] }] }],
    [
      'servers.0.capabilities.1',
      { servers: [{ ...files, capabilities: ['read', { kind: 'tool', name: 'read' }] }] },
    ],
    ['servers', { servers: Array.from({ length: 501 }, (_, n) => ({ slug: `s${n}` })) }],
    ['grants', { team: TEAM, grants: [{ team: TEAM }] }],
    ['grants.1', { grants: [{ team: TEAM }, { team: TEAM }] }],
    ['grants.0.team', { grants: [{ team: 'absent' }] }],
    ['grants.0.person', { grants: [{ person: crypto.randomUUID() }] }],
  ];
  for (const [field, given] of cases) {
    const { body } = await ledger.request('POST', '/gateways', {
      slug: 'bad',
      name: 'Bad',
      servers: [],
      ...given,
    });
    t.same([body.status, body.errors?.[0].field], [400, field]);
  }
  t.equal(await outcome(ledger, 'GET', '/gateways/bad'), '404 not_found');
  t.equal(
    await outcome(ledger, 'POST', '/gateways', { slug: 'picky', name: 'x', servers: [] }),
    '409 slug_taken',
  );
});

t.test('what cannot be served stays selected and says why, through an edit too', async (t) => {
  const server = await serving('changing', 'going', 'staying');
  await ledger.publish('drifting', server);
  await create('named', [{ slug: 'drifting', capabilities: ['changing', 'going', 'staying'] }]);
  await create('whole', [{ slug: 'drifting' }]);
  await ledger.gateway('own', { team: TEAM, servers: [{ slug: 'drifting' }] });
  const broken = tool('broken', { inputSchema: { type: 'string' } });
  server.tools = [
    tool('changing', { description: 'Unreviewed.' }),
    tool('staying'),
    tool('unreviewed'),
    broken,
  ];
  await ledger.refresh('drifting');

  const drifted = { changing: 'changed', going: 'gone', staying: 'served' };
  t.strictSame(await standing('named'), drifted);
  t.strictSame(await standing('whole', ledger), {
    ...drifted,
    unreviewed: 'not_approved',
    broken: 'invalid',
  });
  t.strictSame(await standing('own', ledger), {
    ...drifted,
    changing: 'served',
    unreviewed: 'served',
    broken: 'invalid',
  });
  t.same(await toolsAt('named'), ['drifting__staying']);

  const { servers } = await consumer.api('GET', '/gateways/named');
  for (const [reason, path, body, undo] of [
    [
      'server_disabled',
      '/servers/drifting',
      { enabled: false },
      () => api('PATCH', '/servers/drifting', { enabled: true }),
    ],
    [
      'team_archived',
      `/teams/${TEAM}/archive`,
      undefined,
      () => api('POST', `/teams/${TEAM}/restore`),
    ],
    ['not_published', '/servers/drifting/withdraw', undefined, async () => {}],
  ] as const) {
    await api(body ? 'PATCH' : 'POST', path, body);
    const edited = await consumer.api('PATCH', '/gateways/named', { name: reason, servers });
    t.strictSame([edited.servers, edited.serving[0].unavailable.reason], [servers, reason]);
    t.strictSame(await standing('named'), { changing: reason, going: 'gone', staying: reason });
    await undo();
  }
});

t.test("another team's unapproved names can be neither read nor guessed", async (t) => {
  const server = await serving('public');
  await ledger.publish('guarded', server);
  await create('peering', [{ slug: 'guarded' }]);
  server.tools = [tool('public', { description: 'Unreviewed.' }), tool('unreviewed')];
  await ledger.refresh('guarded');
  t.strictSame(await standing('peering'), { public: 'changed' });
  t.notMatch((await consumer.request('GET', '/gateways/peering')).text, /unreviewed|fingerprint/i);
  const guess = async (selection) =>
    (await consumer.request('PATCH', '/gateways/peering', { servers: [selection] })).body.errors;
  t.match(await guess({ slug: 'hidden' }), [{ field: 'servers.0.slug' }]);
  t.strictSame(await guess({ slug: 'hidden' }), await guess({ slug: 'absent' }));
  const naming = (name) => guess({ slug: 'guarded', capabilities: [name] });
  t.match(await naming('unreviewed'), [{ field: 'servers.0.capabilities.0' }]);
  t.strictSame(await naming('unreviewed'), await naming('absent'));
});

t.test('a slug that is registered again is taken up only by its new id', async (t) => {
  const server = await serving('search');
  const first = await ledger.publish('reused', server);
  await create('loyal', [{ slug: 'reused', capabilities: ['search'] }]);
  await api('DELETE', '/servers/reused');
  const second = await ledger.publish('reused', server);
  const edit = (...servers) => consumer.api('PATCH', '/gateways/loyal', { servers });
  const {
    serving: [kept],
  } = await edit({ slug: 'reused' });
  t.has(kept, { serverId: first.id, successorId: second.id, unavailable: { reason: 'deleted' } });
  t.same(await toolsAt('loyal'), []);
  await edit({ slug: 'reused', serverId: second.id });
  t.same(await toolsAt('loyal'), ['reused__search']);
});

t.test(
  'a platform gateway is seen and used through a grant, which only the platform sees',
  async (t) => {
    const { url } = await ledger.gateway('shared', { servers: [{ slug: 'files' }], grants: [] });
    const reach = async () => [
      (await gatewayClient(url, key).rpc('tools/list')).status,
      (await consumer.list('/gateways')).some(({ slug }) => slug === 'shared'),
    ];
    t.same(await reach(), [404, false]);
    for (const grant of [{ team: 'agents' }, { person: consumer.id }]) {
      t.has(await api('PATCH', '/gateways/shared', { grants: [grant] }), { grants: [grant] });
      t.same(await reach(), [200, true]);
    }
    const { grants, mayManage } = await consumer.api('GET', '/gateways/shared');
    t.strictSame([grants, mayManage], [undefined, false]);
    await api('PATCH', '/gateways/shared', { grants: [] });
    t.same(await reach(), [404, false]);
    t.same(
      (await ledger.list(`/gateways?team=${TEAM}`)).map(({ slug }) => slug),
      ['own'],
    );
  },
);

t.test('of edits made on one revision, one is saved and the rest are refused', async (t) => {
  const { revision } = await create('contested', []);
  const rename = (name, expectedRevision = revision) =>
    outcome(consumer, 'PATCH', '/gateways/contested', { name, expectedRevision });
  const names = ['a', 'b', 'c'];
  const outcomes = await Promise.all(names.map((name) => rename(name)));
  t.same(outcomes.toSorted(), ['200', '409 gateway_changed', '409 gateway_changed']);
  const read = await consumer.api('GET', '/gateways/contested');
  t.equal(read.name, names[outcomes.indexOf('200')]);
  t.equal(await rename('d', read.revision), '200');
  const member = await addPerson(ledger, { role: 'member', team: 'agents' });
  t.equal((await member.api('GET', '/gateways/contested')).revision, undefined, 'for managers');

  await consumer.api('DELETE', '/gateways/contested');
  await create('contested', []);
  t.equal(await rename('e'), '409 gateway_changed', 'its successor shares no revision');
});

t.test('simultaneous edits from the command line all take effect', async (t) => {
  await create('busy', []);
  const slugs = ['first', 'second', 'third'];
  const fixture = await serving('search');
  for (const slug of slugs) await consumer.register(slug, fixture, {}, 'agents');
  const edit = (slug) => cliOf(consumer)(`gateways edit busy --server ${slug}`);
  const codes = (await Promise.all(slugs.map(edit))).map(({ code }) => code);
  t.same(codes, [0, 0, 0]);
  t.same(await toolsAt('busy'), ['first__search', 'second__search', 'third__search']);
});
