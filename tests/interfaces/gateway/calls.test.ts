import { createLocalJWKSet, jwtVerify } from 'jose';
import t from 'tap';
import { eventually } from '../../support/eventually.js';
import { LEGACY, MODERN, tool } from '../../support/fixture-server.js';
import { claimsOf } from '../../support/gateway-client.js';
import { startRig } from '../../support/gateway-rig.js';

const rig = await startRig(t);
const tools = [tool('a')];
const sent = (server, method = 'tools/call') => server.received(method).at(-1);
const onCall = (handle) => (request, response) =>
  request.method === 'tools/call' && (handle(request, response), true);
const arrived = (server, count = 1) =>
  eventually('the server has the calls', () => server.received('tools/call')[count - 1]);
const TRACE = '00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01';

t.test('each call is a session of its own, which declares no client capability', async (t) => {
  const { server, client } = await rig.expose('own', { tools, sessions: true, sse: true });
  await client.call('own__a');
  t.equal((await client.call('own__a')).result.content[0].text, 'called a');
  t.same(
    server.received('initialize').map(({ params }) => params.capabilities),
    [{}, {}],
  );
  t.equal(new Set(server.received('tools/call').map((r) => r.headers['mcp-session-id'])).size, 2);
});

t.test('a call carries a fresh identity token that verifies, and never the key', async (t) => {
  const lists = { tools, prompts: [{ name: 'p' }], resources: [{ name: 'r', uri: 'r:1' }] };
  const { server, client } = await rig.expose('who', lists);
  await client.call('who__a', {}, { cookie: 'a=b', 'mcp-gateway-identity': 'forged' });
  const token = sent(server).headers.authorization.replace(/^Bearer /, '');
  const { payload, protectedHeader } = await jwtVerify(token, createLocalJWKSet(rig.tokens.jwks()));
  t.same(protectedHeader, { alg: 'ES256', typ: 'JWT', kid: rig.tokens.jwks().keys[0].kid });
  const { iat, jti } = payload;
  t.strictSame(payload, {
    iss: rig.issuer,
    aud: server.url,
    sub: 'ada',
    iat,
    nbf: iat,
    exp: iat + 300,
    jti,
    principal_type: 'user',
    name: 'ada',
    email: 'ada@example.com',
    teams: ['blue'],
    gateway: 'who',
    tool: 'who__a',
  });
  for (const text of [client.key, 'forged', 'a=b'])
    t.notOk(JSON.stringify(server.requests).includes(text));

  await client.rpc('prompts/get', { name: 'who__p' });
  await client.read('omp://who/r:1');
  const [prompt, read] = ['prompts/get', 'resources/read'].map((method) =>
    claimsOf(sent(server, method).headers.authorization),
  );
  t.same([prompt.prompt, prompt.tool, read.resource], ['who__p', undefined, 'omp://who/r:1']);
  t.equal(new Set([jti, prompt.jti, read.jti]).size, 3);
});

t.test('a service account has a name and its team, and no email', async (t) => {
  rig.team('bots', { serviceAccounts: [{ id: 'ci', name: 'Nightly' }] });
  const { server } = await rig.expose('bot', { tools });
  rig.gateway('bot', ['bot'], { team: 'bots' });
  await rig
    .client('bot', rig.key({ type: 'service_account', id: 'ci', team: 'bots' }))
    .call('bot__a');
  const { sub, principal_type, name, email, teams } = claimsOf(sent(server).headers.authorization);
  t.same(
    [sub, principal_type, name, email, teams],
    ['ci', 'service_account', 'Nightly', undefined, ['bots']],
  );
});

t.test('the token yields Authorization to a static header, and can be turned off', async (t) => {
  const { server, client } = await rig.expose('place', { tools });
  async function headersWith(name, sendIdentityToken) {
    const auth = name ? { mode: 'header', name } : { mode: 'none' };
    rig.serve('place', server, { auth, headerValue: 'static-value', sendIdentityToken });
    await client.call('place__a');
    return ['authorization', 'mcp-gateway-identity', 'x-api-key'].map((header) =>
      sent(server).headers[header]?.replace(/ey[\w-]+\.[\w-]+\.[\w-]+$/, 'JWT'),
    );
  }
  t.same(await headersWith(undefined, true), ['Bearer JWT', undefined, undefined]);
  t.same(await headersWith('X-API-Key', true), ['Bearer JWT', undefined, 'static-value']);
  t.same(await headersWith('Authorization', true), ['static-value', 'JWT', undefined]);
  t.same(await headersWith('Authorization', false), ['static-value', undefined, undefined]);
  t.same(await headersWith(undefined, false), [undefined, undefined, undefined]);
});

t.test('a server whose header cannot be decrypted is not called without it', async (t) => {
  const auth = { mode: 'header', name: 'X-Key' };
  const { server, client } = await rig.expose('lost', { tools }, { auth });
  t.match((await client.call('lost__a')).error, {
    code: -32010,
    data: { reason: 'settings_problem' },
  });
  t.same(server.requests, []);
});

t.test('numbers keep their digits in arguments, results and ids', async (t) => {
  const numbers = '{"big":9223372036854775807,"exact":1.10,"huge":1e999}';
  const intercept = onCall((request) =>
    request.reply(`{"content":[],"structuredContent":${numbers}}`),
  );
  const { server, client } = await rig.expose('digits', { tools, intercept });
  const { text } = await client.post(
    `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"digits__a","arguments":${numbers}}}`,
  );
  t.ok(sent(server).raw.includes(`"arguments":${numbers}`));
  t.equal(
    text,
    `{"jsonrpc":"2.0","id":9007199254740993,"result":{"content":[],"structuredContent":${numbers}}}`,
  );
});

t.test('only the authorised name is forwarded, however the request is spelled', async (t) => {
  const lists = { tools: [tool('a'), tool('draft')] };
  const { server, client } = await rig.expose('spell', lists, { unapproved: ['draft'] });
  const call = (params) =>
    client.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{${params}}}`);
  t.ok((await call('"name":"spell__a","n\\u0061me":"spell__draft"')).error);
  t.ok(
    (await call('"name":"spell__draft","name":"spell__\\u0061","Name":"draft","task":{}')).result,
  );
  t.same(
    server.received('tools/call').map(({ params }) => params),
    [{ name: 'a' }],
  );
  t.notMatch(sent(server).raw, 'draft');
});

t.test('a result arrives through CRLF, an empty first event and split chunks', async (t) => {
  const intercept = onCall(async ({ id }, response) => {
    const event = Buffer.from(
      `id: 0\r\ndata:\r\n\r\ndata: {"jsonrpc":"2.0","id":${id},\r\ndata: "result":{"content":[{"type":"text",\r\ndata: "text":"é😀"}]}}\r\n\r\n`,
    );
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const byte of event)
      await new Promise((written) => response.write(Buffer.of(byte), written));
    response.end();
  });
  const { client } = await rig.expose('crlf', { tools, intercept });
  t.equal((await client.call('crlf__a')).result.content[0].text, 'é😀');
});

for (const modern of [false, true]) {
  t.test(`progress comes as it is made, with the caller's token (modern: ${modern})`, async (t) => {
    const { server, client } = await rig.expose('slow', { tools, intercept: onCall(() => {}) });
    const params = { name: 'slow__a', _meta: { progressToken: 'mine' } };
    const starting = client.with({ modern }).start('tools/call', params);
    const request = await arrived(server);
    const { progressToken } = request.params._meta;
    for (const progress of [1, 2, 3]) {
      request.send({
        jsonrpc: '2.0',
        method: 'notifications/progress',
        params: { progressToken, progress },
      });
      const { messages } = await starting;
      const message = await eventually('progress arrives', () => messages[progress - 1]);
      t.same(message.params, { progressToken: 'mine', progress });
    }
    request.reply('{"content":[\ndata: ]}');
    t.same((await (await starting).ended).result.content, []);
  });
}

t.test('of callers who all use request id 1, only the one who cancels is stopped', async (t) => {
  const { server, client } = await rig.expose('stop', { tools, intercept: onCall(() => {}) });
  const session = async () => (await client.rpc('initialize')).headers.get('mcp-session-id');
  const inSession = (id, of = client) => of.with({ headers: { 'mcp-session-id': id } });
  const [first, second] = [await session(), await session()];
  const callers = [
    inSession(first),
    inSession(second),
    inSession(first, rig.client('stop')),
    client,
  ];
  const answers = callers.map((caller, n) => caller.call('stop__a', { n }));
  await arrived(server, 4);
  const upstream = (n) =>
    server.received('tools/call').find(({ params }) => params.arguments.n === n);

  const elsewhere = rig.client('stop', client.key, (await rig.startReplica()).url);
  const told = await inSession(first, elsewhere).notify('notifications/cancelled', {
    requestId: 1,
  });
  t.equal(told.status, 202);
  t.same((await answers[0]).messages, []);
  await client.notify('notifications/cancelled', { requestId: 1 });
  t.same((await answers[3]).messages, []);
  await eventually('both are stopped', () => upstream(0).aborted && upstream(3).aborted);
  await eventually('the server is told', () => server.received('notifications/cancelled')[1]);

  for (const n of [1, 2]) {
    upstream(n).reply({ content: [] });
    t.ok((await answers[n]).result);
  }
  const outcomes = (await rig.recordsOf('stop')).map(({ outcome }) => outcome);
  t.same(outcomes, ['cancelled', 'cancelled', 'ok', 'ok']);
});

t.test('a cancellation that could mean either of two requests stops neither', async (t) => {
  const { server, client } = await rig.expose('twins', { tools, intercept: onCall(() => {}) });
  const answers = [client.call('twins__a'), client.call('twins__a')];
  await arrived(server, 2);
  await client.notify('notifications/cancelled', { requestId: 1 });
  for (const request of server.received('tools/call')) request.reply({ content: [] });
  for (const answer of answers) t.ok((await answer).result);
});

/** Holds the answer to `initialize` until `meanwhile` has run. */
function duringHandshake(server, meanwhile) {
  server.intercept = ({ method }) => {
    if (method === 'initialize') meanwhile();
  };
}

const LOSSES = {
  'a withdrawal': [(server) => rig.serve('late', server, { unapproved: ['a'] }), { code: -32602 }],
  'a move to another URL': [
    (server) => rig.serve('late', { ...server, url: `${server.origin}/other` }),
    { code: -32602 },
  ],
  'a deselection': [() => rig.gateway('late', []), { code: -32602 }],
  'a revocation': [(_, { key }) => rig.revoke(key), { data: { reason: 'unauthenticated' } }],
  "a key's expiry": [() => (rig.clockOffset = 1e14), { data: { reason: 'unauthenticated' } }],
  'a lost grant': [
    () => rig.gateway('late', ['late'], { grants: [] }),
    { data: { reason: 'not_found' } },
  ],
  'a snapshot that lapses': [() => (rig.isFresh = false), { data: { reason: 'catalog_stale' } }],
};

for (const [loss, [cause, error]] of Object.entries(LOSSES)) {
  t.test(`${loss} during the handshake stops the call, and its session ends`, async (t) => {
    t.teardown(() => void Object.assign(rig, { isFresh: true, clockOffset: 0 }));
    const { server, client } = await rig.expose('late', { tools, sessions: true });
    duringHandshake(server, () => cause(server, client));
    t.match((await client.call('late__a')).error, error);
    await eventually('the session ends', () => server.requests.at(-1).httpMethod === 'DELETE');
    t.same(server.received('tools/call'), []);
  });
}

t.test('a change that is approved during the handshake has the call built afresh', async (t) => {
  const { server, client } = await rig.expose('late', { tools, sessions: true });
  const inputSchema = {
    type: 'object',
    properties: { region: { type: 'string', 'x-mcp-header': 'Region' } },
  };
  duringHandshake(server, () =>
    rig.serve('late', { ...server, tools: [tool('a', { inputSchema })] }),
  );
  t.ok((await client.call('late__a', { region: 'north' })).result);
  t.match(server.received('tools/call'), {
    length: 1,
    0: { headers: { 'mcp-param-region': 'north' } },
  });
  await eventually('both sessions end', () => server.openSessions.size === 0);
});

t.test('a change to something else during the handshake lets the call through', async (t) => {
  const { server, client } = await rig.expose('aside', { tools: [tool('a'), tool('b')] });
  duringHandshake(server, () => rig.serve('aside', server, { unapproved: ['b'] }));
  t.ok((await client.call('aside__a')).result);
});

t.test('a call to a server that has changed its era is checked and sent anew', async (t) => {
  for (const unapproved of [[], ['a']]) {
    const { server, client } = await rig.expose('era', { tools, revision: MODERN });
    await client.call('era__a');
    server.revision = LEGACY;
    duringHandshake(server, () => rig.serve('era', server, { unapproved }));
    const { error } = await client.call('era__a');
    const understood = sent(server).headers['mcp-protocol-version'] === LEGACY;
    t.same([error?.code, understood], unapproved[0] ? [-32602, false] : [undefined, true]);
  }
});

t.test('hanging up stops the request at the server', async (t) => {
  const intercept = onCall(() => {});
  const { server, client } = await rig.expose('gone', { tools, intercept, revision: MODERN });
  const hangUp = new AbortController();
  const answer = client
    .with({ modern: true })
    .rpc('tools/call', { name: 'gone__a' }, {}, { signal: hangUp.signal });
  const request = await arrived(server);
  hangUp.abort();
  await t.rejects(answer);
  await eventually('the request is stopped', () => request.aborted);
});

for (const revision of [LEGACY, MODERN]) {
  t.test(`marked parameters become headers for a ${revision} server`, async (t) => {
    const marked = (type, name) => ({ type, 'x-mcp-header': name });
    const properties = { region: marked('string', 'Region'), n: marked('integer', 'N') };
    const lists = { revision, tools: [tool('a', { inputSchema: { type: 'object', properties } })] };
    const { server, client } = await rig.expose('param', lists);
    const mirrored = () =>
      Object.entries(sent(server).headers).filter(([name]) => name.startsWith('mcp-param'));
    const [args, encoded] = [{ region: 'Zürich', n: 42 }, '=?base64?WsO8cmljaA==?='];
    const expected = [
      ['mcp-param-region', encoded],
      ['mcp-param-n', '42'],
    ].sort();
    await client.call('param__a', args, { 'mcp-param-region': 'lie', 'mcp-param-other': 'x' });
    t.same(mirrored().sort(), expected);

    const modern = client.with({ modern: true });
    t.ok(
      (await modern.call('param__a', args, { 'mcp-param-region': encoded, 'mcp-param-n': '42.0' }))
        .result,
    );
    t.same(mirrored().sort(), expected);
    for (const [given, header] of [
      [{ n: 42 }, undefined],
      [{ n: 42 }, '43'],
      [{}, '42'],
    ]) {
      t.match(await modern.call('param__a', given, { 'mcp-param-n': header }), {
        status: 400,
        error: { code: -32020 },
      });
    }
    t.equal(server.received('tools/call').length, 2);
  });
}

t.test('well-formed trace context is passed on and recorded', async (t) => {
  const { server, client } = await rig.expose('trace', { tools });
  await client.call('trace__a', {}, { traceparent: TRACE, tracestate: 'vendor=1' });
  t.match(sent(server).headers, { traceparent: TRACE, tracestate: 'vendor=1' });
  await client.rpc('tools/call', { name: 'trace__a', _meta: { traceparent: TRACE } });
  t.match(sent(server), {
    headers: { traceparent: TRACE },
    params: { _meta: { traceparent: TRACE } },
  });
  await client.rpc('tools/call', { name: 'trace__a', _meta: { traceparent: `${TRACE}\n` } });
  t.equal(sent(server).headers.traceparent, undefined);
  const id = TRACE.split('-')[1];
  t.same(
    (await rig.recordsOf('trace')).map(({ traceId }) => traceId),
    [id, id, null],
  );
});

t.test("the server's own errors pass through, without its secrets", async (t) => {
  const intercept = onCall((request) =>
    request.fail(-32050, `Bad ${request.headers['x-key']}`, { n: 1 }),
  );
  const settings = { auth: { mode: 'header', name: 'X-Key' }, headerValue: 'hunter2-hunter2' };
  const { client } = await rig.expose('error', { tools, intercept }, settings);
  const { error, text } = await client.call('error__a');
  t.match(error, { code: -32050, message: /^Bad /, data: { n: 1 } });
  t.notMatch(text, 'hunter2');
});

t.test('a failed exchange is -32603 with its class, and the call is sent once', async (t) => {
  const { server, client } = await rig.expose('fail', { tools });
  const deep = `{"content":${'['.repeat(5000)}${']'.repeat(5000)}}`;
  const faults = [
    ['unreachable', (_, response) => response.destroy()],
    ['too_large', (request) => request.reply({ content: [], padding: 'x'.repeat(2 ** 20) })],
    ['unexpected_response', (request) => request.reply('{"content":')],
    [/too_large|unexpected_response/, (request) => request.reply(deep)],
    [
      'address_not_allowed',
      (_, response) => response.writeHead(307, { location: server.url }).end(),
    ],
    ['timeout', () => {}],
  ];
  for (const [reason, fault] of faults) {
    if (reason === 'timeout') rig.serve('fail', server, { timeoutSeconds: 1 });
    server.intercept = onCall(fault);
    server.requests.length = 0;
    t.match((await client.call('fail__a')).error, { code: -32603, data: { reason } });
    t.ok(server.received('tools/call').length <= 1);
  }
});

t.test(
  'a server that asks for sampling gets a refusal, and the client never hears of it',
  async (t) => {
    const intercept = onCall((request) =>
      request.send({ jsonrpc: '2.0', id: 'ask', method: 'sampling/createMessage', params: {} }),
    );
    const { server, client } = await rig.expose('ask', { tools, intercept });
    const answer = client.rpc('tools/call', { name: 'ask__a', _meta: { progressToken: 1 } });
    t.ok(
      (await eventually('it is answered', () => server.requests.find(({ id }) => id === 'ask')))
        .error,
    );
    sent(server).reply({ content: [] });
    t.equal((await answer).messages.length, 1);
  },
);

t.test('a demand for input ends the call with a stated refusal', async (t) => {
  const inputRequests = {
    a: { method: 'elicitation/create', params: { message: 'Your password?' } },
  };
  const intercept = onCall((request) =>
    request.reply({ resultType: 'input_required', inputRequests }),
  );
  const { client } = await rig.expose('input', { tools, intercept, revision: MODERN });
  const { error, text } = await client.with({ modern: true }).call('input__a');
  t.match(error, { code: -32010, data: { reason: 'input_not_relayed' } });
  t.notMatch(text, 'password');
});

t.test(
  'a record has the fingerprint served and the sizes, and no arguments or results',
  async (t) => {
    const resourceTemplates = [{ name: 't', uriTemplate: 'doc://{id}' }];
    const intercept = onCall((request) => request.reply({ content: [], isError: true }));
    const { client } = await rig.expose('kept', { tools, resourceTemplates, intercept });
    const body =
      '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"kept__a","arguments":{"é":"private"}}}';
    const { text } = await client.post(body);
    await client.read('omp://kept/doc://7');
    await client.call('kept__\0\ud800');
    const records = await rig.recordsOf('kept');
    const [a, template] = rig.snapshot().catalog.get('id-kept').capabilities;
    t.match(records, [
      {
        callerType: 'user',
        callerId: 'ada',
        gatewayId: 'id-kept',
        gatewayTeam: null,
        serverId: 'id-kept',
        serverTeam: 'blue',
        kind: 'tool',
        name: 'kept__a',
        capability: 'a',
        fingerprint: a.fingerprint,
        outcome: 'tool_error',
        requestBytes: Buffer.byteLength(body),
        responseBytes: text.length,
      },
      {
        kind: 'resource_template',
        capability: 'doc://{id}',
        fingerprint: template.fingerprint,
        outcome: 'ok',
      },
      {
        name: 'kept__\ufffd\ufffd',
        server: 'kept',
        capability: null,
        fingerprint: null,
        outcome: 'denied',
      },
    ]);
    t.notMatch(JSON.stringify(records), /private|contents of/);
    const metrics = await rig.registry.metrics();
    t.match(
      metrics,
      'mcp_ledger_calls_total{gateway="kept",server="kept",kind="tool",outcome="denied"} 1',
    );
    t.match(metrics, 'mcp_ledger_call_duration_seconds_count{server="kept"} 2');
  },
);

t.test('nothing was logged as an error', async (t) => t.same(rig.errors, []));
