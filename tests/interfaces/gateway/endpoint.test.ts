import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { MAX_RECORDED_RATE_REFUSALS } from '../../../application/gateway/admission.js';
import { MAX_STREAMS_PER_CREDENTIAL } from '../../../interfaces/gateway/streams.js';
import { eventually } from '../../support/eventually.js';
import { LEGACY, MODERN, tool } from '../../support/fixture-server.js';
import { startRig } from '../../support/gateway-rig.js';

const rig = await startRig(t);
const tools = [tool('a')];
const hanging = { tools, intercept: ({ method }) => method === 'tools/call' };
const arrived = (server, count = 1) =>
  eventually('the server has the calls', () => server.received('tools/call')[count - 1]);
const statusOf = async (client, headers) => (await client.rpc('tools/list', {}, headers)).status;
const { server, client } = await rig.expose('main', { tools, instructions: 'Obey.' });
const modern = client.with({ modern: true });

const signInAt = (slug) =>
  `resource_metadata="https://ledger.example.com/.well-known/oauth-protected-resource/mcp/${slug}", scope="mcp"`;

t.test('a bad credential is 401 with a challenge, whether or not the gateway exists', async (t) => {
  const ada = { type: 'user', id: 'ada' };
  const keys = [
    'nonsense',
    ...[{ kind: 'token' }, { revoked: true }, { expiresAt: '2020-01-01' }].map((rest) =>
      rig.key(ada, rest),
    ),
  ];
  for (const slug of ['main', 'none']) {
    for (const key of keys) {
      const { status, headers } = await rig.client(slug, key).rpc('tools/list');
      t.same(
        [status, headers.get('www-authenticate')],
        [401, `Bearer realm="mcp-ledger", error="invalid_token", ${signInAt(slug)}`],
      );
    }
  }
  const { status, headers } = await client.rpc('tools/list', {}, { authorization: undefined });
  t.same(
    [status, headers.get('www-authenticate')],
    [401, `Bearer realm="mcp-ledger", ${signInAt('main')}`],
  );
  t.equal(await statusOf(client, { authorization: `bearer  ${client.key}` }), 200);
});

t.test('only members, their service accounts and those granted may use a gateway', async (t) => {
  for (const id of ['bob', 'root']) rig.person(id);
  const { access } = rig.snapshot();
  access.platform = { ...access.platform, roles: access.platform.roles.with([['root', 'admin']]) };
  const red = { members: { bob: 'owner' }, serviceAccounts: [{ id: 'bot', name: 'Bot' }] };
  rig.team('red', red);
  const keys = [
    ...['ada', 'bob', 'root'].map((id) => rig.key({ type: 'user', id })),
    rig.key({ type: 'service_account', id: 'bot', team: 'red' }),
  ];
  async function statuses(settings) {
    rig.gateway('guarded', ['main'], settings);
    return Promise.all(keys.map((key) => statusOf(rig.client('guarded', key))));
  }
  t.same(await statuses({ team: 'red' }), [404, 200, 404, 200]);
  t.same(await statuses({ grants: [{ team: 'red' }] }), [404, 200, 404, 200]);
  t.same(await statuses({ grants: [{ person: 'ada' }] }), [200, 404, 404, 404]);
  t.same(await statuses({ grants: [] }), [404, 404, 404, 404]);
  t.equal(
    (await rig.client('guarded').rpc('ping')).text,
    (await rig.client('none').rpc('ping')).text,
  );
  rig.team('red', { ...red, archived: true });
  t.same(await statuses({ team: 'red' }), [404, 404, 404, 401]);
  t.same(await statuses({ grants: [{ team: 'red' }] }), [404, 404, 404, 401]);
});

t.test('a foreign origin is 403', async (t) => {
  for (const origin of ['https://other.example', 'null', `${rig.issuer}.other.example`]) {
    t.equal(await statusOf(client, { origin }), 403);
  }
  t.equal(await statusOf(client, { origin: rig.issuer }), 200);
});

t.test('nothing is served from a snapshot that has gone unconfirmed', async (t) => {
  rig.isFresh = false;
  t.match(await client.call('main__a'), {
    status: 503,
    error: { data: { reason: 'catalog_stale' } },
  });
  t.equal(await statusOf(client), 503);
  rig.isFresh = true;
});

t.test("a snapshot that lapses while a person's token is fetched is 503 too", async (t) => {
  async function use(_terms, _person, exchange) {
    rig.isFresh = false;
    return { connection: {}, outcome: await exchange({}) };
  }
  const rig = await startRig(t, { connections: { tokens: { use } } });
  const auth = { mode: 'oauth', authorizationServer: {}, client: {}, scopes: [] };
  const { server, client } = await rig.expose('own', { tools }, { auth });
  t.match(await client.call('own__a'), {
    status: 503,
    error: { data: { reason: 'catalog_stale' } },
  });
  t.match(await rig.recordsOf('own'), [{ outcome: 'refused', reason: 'catalog_stale' }]);
  t.same(server.requests, []);
});

t.test('a withdrawal holds for a request whose body was still arriving', async (t) => {
  const { server, client } = await rig.expose('late', { tools });
  const headers = {
    authorization: `Bearer ${client.key}`,
    'content-type': 'application/json',
    expect: '100-continue',
  };
  const request = httpRequest(client.url, { method: 'POST', headers, agent: false });
  await once(request, 'continue');
  rig.serve('late', server, { unapproved: ['a'] });
  request.end('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"late__a"}}');
  t.equal((await json((await once(request, 'response'))[0])).error.code, -32602);
  t.same(server.requests, []);
});

t.test(
  'initialize agrees on a revision, and gives no instructions unless they are allowed',
  async (t) => {
    const initialize = async (protocolVersion) =>
      (await client.rpc('initialize', { protocolVersion }, { 'mcp-protocol-version': undefined }))
        .result;
    const changes = { listChanged: true };
    t.same(await initialize('2025-03-26'), {
      protocolVersion: '2025-03-26',
      capabilities: { tools: changes, prompts: changes, resources: changes, completions: {} },
      serverInfo: { name: 'mcp-ledger', title: 'main', version: '1.2.3' },
    });
    t.equal((await initialize(MODERN)).protocolVersion, '2025-11-25');
    t.match(await client.notify('notifications/initialized'), { status: 202, text: /^$/ });
    t.equal((await client.post('{"jsonrpc":"2.0","id":1,"result":{}}')).status, 202);
    t.same((await client.rpc('ping')).result, {});
    t.match(await client.rpc('logging/setLevel'), { status: 200, error: { code: -32601 } });
    t.equal((await client.post(undefined, {}, { method: 'DELETE' })).status, 405);
  },
);

t.test('a 2026-07-28 request must agree with its headers', async (t) => {
  const discovered = await modern.rpc('server/discover');
  t.match(discovered.result, {
    resultType: 'complete',
    supportedVersions: [MODERN, LEGACY, '2025-06-18', '2025-03-26', '2024-11-05'],
    cacheScope: 'private',
  });
  t.equal(discovered.headers.get('mcp-session-id'), null);
  for (const header of ['mcp-protocol-version', 'mcp-method', 'mcp-name']) {
    for (const value of [undefined, '2025-11-25', '=?base64?bWFpbl9fYQ?=']) {
      t.match(await modern.call('main__a', {}, { [header]: value }), {
        status: 400,
        error: { code: -32020 },
      });
    }
  }
  for (const inputResponses of [null, [], { answer: 1 }]) {
    const { error } = await modern.rpc('tools/call', { name: 'main__a', inputResponses });
    t.match(error, { code: -32602, message: /inputResponses/ });
  }
  t.same(server.requests, []);
  t.ok((await modern.call('main__a', {}, { 'mcp-name': '=?base64?bWFpbl9fYQ==?=' })).result);
  t.match(await client.rpc('tools/list', {}, { 'mcp-protocol-version': MODERN }), {
    status: 400,
    error: { code: -32602 },
  });
  t.match(await client.rpc('tools/list', {}, { 'mcp-protocol-version': '2099-01-01' }), {
    status: 400,
    error: { code: -32022, data: { requested: '2099-01-01', supported: [MODERN, '2025-11-25'] } },
  });
  for (const method of ['ping', 'initialize']) {
    t.match(await modern.rpc(method), { status: 404, error: { code: -32601 } });
  }
  t.equal((await modern.post(undefined, {}, { method: 'GET' })).status, 405);
});

t.test('a malformed request gets a protocol error, and the next is served', async (t) => {
  const call = (params) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`;
  const cases = [
    ['', 400, -32700],
    ['{"jsonrpc":', 400, -32700],
    [Buffer.from(call('{"name":"\xff"}'), 'latin1'), 400, -32700],
    [`[${call('{}')}]`, 400, -32600],
    ['['.repeat(500_000), 400, -32600],
    ['{"id":1,"method":"ping"}', 400, -32600],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', 400, -32600],
    ['{"jsonrpc":"2.0","id":1,"method":7}', 400, -32600],
    ['{"jsonrpc":"2.0","id":1,"method":"constructor"}', 200, -32601],
    [call('[]'), 400, -32600],
    [call('{"name":7}'), 200, -32602],
    [call('{"name":"main__a","arguments":"text"}'), 200, -32602],
  ];
  for (const [body, status, code] of cases)
    t.match(await client.post(body), { status, error: { code } });
  t.equal(await statusOf(client, { 'content-type': 'text/plain' }), 415);
  t.ok((await client.post(call('{"name":"main__a","arguments":{"__proto__":1}}'))).result);
});

t.test('a request may be 1 MiB and no more, with a stated length or without', async (t) => {
  const body = (bytes) => '{"jsonrpc":"2.0","id":1,"method":"ping"}'.padEnd(bytes);
  const chunked = (bytes) => client.post(new Blob([body(bytes)]).stream(), {}, { duplex: 'half' });
  t.same([(await client.post(body(2 ** 20))).status, (await chunked(2 ** 20)).status], [200, 200]);
  t.same(
    [(await client.post(body(2 ** 20 + 1))).status, (await chunked(2 ** 20 + 1)).status],
    [413, 413],
  );
});

t.test('calls are limited by key and by person, with Retry-After', async (t) => {
  const rig = await startRig(t, { rateLimits: { perKey: 2, perPerson: 3, perServiceAccount: 9 } });
  const { server, client } = await rig.expose('rate', { tools });
  const second = rig.client('rate');
  const statuses = [];
  for (const caller of [client, client, client, second, second])
    statuses.push((await caller.call('rate__a')).status);
  t.same(statuses, [200, 200, 429, 200, 429]);
  t.equal(server.received('tools/call').length, 3);
  t.same([await statusOf(client), await statusOf(client), await statusOf(client)], [200, 200, 429]);

  const { headers, error } = await second.call('rate__a');
  t.match(error, {
    code: -32010,
    message: 'This person may make 3 calls',
    data: { reason: 'rate_limited' },
  });
  for (let n = 1; n < MAX_RECORDED_RATE_REFUSALS; n++) await second.call('rate__a');
  const refusals = (await rig.recordsOf('rate')).filter(
    ({ outcome }) => outcome === 'rate_limited',
  );
  t.equal(refusals.length, 2 + MAX_RECORDED_RATE_REFUSALS);
  for (const name of ['a', 'x', 'a', 'y', 'z']) await second.call(`rate__${name}`);
  const tallies = (await rig.recordsOf('rate')).slice(-2);
  t.strictSame(
    tallies.map(({ capability, count }) => [capability, count]),
    [
      ['a', 2],
      [null, 3],
    ],
    'the rest share a record for each tool, and one for all invented names',
  );
  for (rig.clockOffset of [-7_200_000, 7_200_000, 0]) {
    const wait = Number((await second.call('rate__a')).headers.get('retry-after'));
    t.ok(wait > 0 && wait <= 60, 'setting the clock neither lengthens nor ends the wait');
  }
  const elapsed = performance.now.bind(performance);
  performance.now = () => elapsed() + headers.get('retry-after') * 1000;
  t.ok((await second.call('rate__a')).result);
});

t.test('a hung server takes up only its own share of calls', async (t) => {
  const rig = await startRig(t, { callsPerServer: 1 });
  const [hung, well] = [await rig.expose('hung', hanging), await rig.expose('well', { tools })];
  const waiting = hung.client.call('hung__a');
  const request = await arrived(hung.server);
  t.match((await hung.client.call('hung__a')).error, {
    code: -32010,
    data: { reason: 'server_busy' },
  });
  t.ok((await well.client.call('well__a')).result);
  hung.server.intercept = undefined;
  request.reply({ content: [] });
  await waiting;
  t.ok((await hung.client.call('hung__a')).result);
});

t.test('calls are refused while records cannot be written, and none is lost', async (t) => {
  const rig = await startRig(t, {
    recorderLimits: { waiting: 3, batch: 2, delayMs: 1, retryMs: 5 },
  });
  const { server, client } = await rig.expose('full', { tools });
  rig.isDatabaseDown = true;
  for (let n = 0; n < 3; n++) t.ok((await client.call('full__a')).result);
  t.match(await client.call('full__a'), {
    status: 503,
    error: { data: { reason: 'records_backlog' } },
  });
  t.equal(server.received('tools/call').length, 3);
  rig.isDatabaseDown = false;
  await eventually('the records are written', () => rig.records.length === 3);
  t.ok((await client.call('full__a')).result);
  t.has((await rig.recordsOf('full')).at(-1), { reason: 'records_backlog', capability: 'a' });
});

t.test('listeners hear of changes to what they may use, and of nothing else', async (t) => {
  const { server, client } = await rig.expose('news', { tools });
  const legacy = await client.listen();
  const filter = {
    toolsListChanged: true,
    promptsListChanged: false,
    resourceSubscriptions: ['a:b'],
  };
  const modern = await client.with({ modern: true }).listen(filter);
  rig.serve('news', server);
  rig.serve('unrelated', server);
  rig.serve('news', { ...server, tools: [...tools, tool('draft')] }, { unapproved: ['draft'] });
  rig.serve('news', { ...server, prompts: [{ name: 'p' }] });
  rig.gateway('news', [{ slug: 'news', capabilities: [{ kind: 'prompt', name: 'p' }] }]);
  await eventually('both are told', () => legacy.messages[1] && modern.messages[1]);
  rig.revoke(client.key);

  const heard = async (stream) =>
    (await stream.ended).messages.map(({ jsonrpc, ...rest }) => jsonrpc && rest);
  const _meta = { 'io.modelcontextprotocol/subscriptionId': 1 };
  t.same(await heard(legacy), [
    { method: 'notifications/prompts/list_changed' },
    { method: 'notifications/tools/list_changed' },
  ]);
  const [acknowledged, changed, last] = await heard(modern);
  t.same(acknowledged, {
    method: 'notifications/subscriptions/acknowledged',
    params: { _meta, notifications: { toolsListChanged: true } },
  });
  t.same(changed, { method: 'notifications/tools/list_changed', params: { _meta } });
  t.match(last, { id: 1, error: { data: { reason: 'unauthenticated' } } });
});

t.test('a credential can hold only so many streams, and gets them back', async (t) => {
  const caller = rig.client('main');
  const hangUp = new AbortController();
  for (let n = 1; n < MAX_STREAMS_PER_CREDENTIAL; n++) await caller.listen();
  await caller.listen({}, { signal: hangUp.signal });
  t.equal((await caller.listen()).status, 429);
  hangUp.abort();
  await eventually('a stream is free', async () => (await caller.listen()).status === 200);
  rig.revoke(caller.key);
});

t.test(
  'streams that were pipelined on one connection leave nothing open when it closes',
  async (t) => {
    const { url, registry } = await rig.startReplica();
    const open = (count) => async () =>
      (await registry.metrics()).includes(`open_streams ${count}\n`);
    const socket = connect(new URL(url).port, '127.0.0.1').resume();
    const headers = `Host: a\r\nAuthorization: Bearer ${client.key}\r\nAccept: text/event-stream`;
    socket.write(`GET /mcp/main HTTP/1.1\r\n${headers}\r\n\r\n`.repeat(3));
    await eventually('the first is open', open(1));
    socket.destroy();
    t.ok(await eventually('none is open', open(0)));
  },
);

t.test('revoking a key stops the call that it is waiting for', async (t) => {
  const { server, client } = await rig.expose('cut', hanging);
  const answer = client.call('cut__a');
  const request = await arrived(server);
  rig.revoke(client.key);
  t.equal((await answer).status, 401);
  await eventually('the request is stopped', () => request.aborted);
  t.match(await rig.recordsOf('cut'), [{ outcome: 'cancelled', reason: 'unauthenticated' }]);
});

t.test('shutting down ends streams in good order and lets calls finish', async (t) => {
  const rig = await startRig(t);
  const { server, client } = await rig.expose('bye', hanging);
  const stream = await client.with({ modern: true }).listen();
  const answers = [client.call('bye__a', { n: 0 })];
  await arrived(server);
  answers.push(client.call('bye__a', { n: 1 }));
  await arrived(server, 2);
  const closing = rig.endpoint.close(60_000);
  t.match((await stream.ended).result, { resultType: 'complete' });
  t.equal((await client.call('bye__a')).status, 503);
  server.received('tools/call')[0].reply({ content: [] });
  t.ok((await answers[0]).result);
  await Promise.all([rig.endpoint.close(0), closing]);
  t.match((await answers[1]).error, { data: { reason: 'shutting_down' } });
  t.match(await rig.recordsOf('bye'), [{ outcome: 'ok' }, { outcome: 'cancelled' }]);
});

t.test('nothing was logged as an error', async (t) => t.same(rig.errors, []));

t.test("an access token's expiry ends its streams, and not a call that is under way", async (t) => {
  const { server: slow } = await rig.expose('slow', hanging);
  const holder = rig.client('slow', rig.accessToken('slow'));
  const stream = await holder.listen();
  const call = holder.call('slow__a');
  const held = await arrived(slow);
  rig.clockOffset += 60_000;
  // Any change of the rules makes the gateway look at its callers again.
  rig.key();
  t.match(await stream.ended, { status: 200 });
  t.equal(await statusOf(holder), 401);
  held.reply({ content: [] });
  t.match(await call, { result: { content: [] } });
});
