import t from 'tap';
import { textOf } from '../../../domain/capability/definition.js';
import { LEGACY, MODERN, startFixture, tool } from '../../support/fixture-server.js';
import { startPair } from '../../support/upstream.js';

const names = ({ value }) => value.definitions.map(({ kind, name }) => `${kind}:${name}`);
const status = (code, headers, body) => (_, response) =>
  response.writeHead(code, headers).end(body);
const JSON_TYPE = { 'content-type': 'application/json' };

t.test('every kind is read page by page, in every revision, from JSON and SSE', async (t) => {
  for (const revision of ['2024-11-05', '2025-03-26', '2025-06-18', LEGACY, MODERN]) {
    for (const sse of [false, true]) {
      const { server, read, close, target } = await startPair(t, {
        revision,
        sse,
        sessions: true,
        pageSize: 2,
        tools: [tool('c'), tool('a'), tool('b')],
        prompts: [{ name: 'a' }],
        resources: [{ name: 'memo', uri: 'memo:insights' }],
        resourceTemplates: [{ name: 'memo', uriTemplate: 'memo:{id}' }],
      });
      target.headers = { 'X-API-Key': 'key' };
      t.equal(
        names(await read()).join(' '),
        'tool:a tool:b tool:c prompt:a resource:memo:insights resource_template:memo:{id}',
      );
      await close();
      t.equal(server.openSessions.size, 0, 'the session was ended');
      t.ok(server.requests.every(({ headers }) => headers['x-api-key'] === 'key'));
      t.equal(server.received('tools/call').length, 0);
    }
  }
});

t.test('the same tools in another order are the same reading', async (t) => {
  const { server, read } = await startPair(t, { tools: [tool('a'), tool('b')] });
  const before = await read();
  server.tools.reverse();
  t.strictSame((await read()).value, before.value);
});

t.test('a reading has one digest for one serverInfo, in either era and any order', async (t) => {
  async function digestOf(revision, info) {
    const { on, read } = await startPair(t, { revision });
    const _meta = { 'io.modelcontextprotocol/serverInfo': info };
    const [method, said] =
      revision === MODERN
        ? ['server/discover', { supportedVersions: [MODERN], _meta }]
        : ['initialize', { protocolVersion: LEGACY, serverInfo: info }];
    on(method, (request) => request.reply({ capabilities: {}, ...said }));
    return (await read()).value.serverInfo;
  }
  const first = await digestOf(LEGACY, { name: 'a', version: '1' });
  t.match(first, /^[0-9a-f]{64}$/);
  t.equal(await digestOf(MODERN, { version: '1', name: 'a' }), first);
  t.not(await digestOf(LEGACY, { name: 'a', version: '2' }), first);
  t.equal(await digestOf(MODERN, undefined), undefined);
});

t.test('a schema with definitions, $defs and a recursive $ref is kept unchanged', async (t) => {
  const node = { properties: { next: { $ref: '#/$defs/node' } } };
  const inputSchema = { type: 'object', ...node, $defs: { node }, definitions: { node } };
  const { read } = await startPair(t, { tools: [tool('a', { inputSchema })] });
  const [definition] = (await read()).value.definitions;
  t.strictSame(JSON.parse(textOf(definition)), tool('a', { inputSchema }));
});

t.test('a second page that fails in any way fails the reading, and ends the session', async (t) => {
  const tools = [tool('a'), tool('b'), tool('c')];
  const { server, on, read, close } = await startPair(t, { tools, pageSize: 1, sessions: true });
  const faults = [
    status(500),
    (request) => request.fail(-32601, 'No such method'),
    (request) => request.reply({}),
    (request) => request.reply({ tools: [], nextCursor: 2 }),
  ];
  for (const fault of faults) {
    on(
      'tools/list',
      (request, response) => request.params.cursor === '1' && fault(request, response),
    );
    t.match(await read(), { ok: false, failure: { message: /tools\/list|nextCursor/ } });
  }
  await close();
  t.equal(server.openSessions.size, 0);
});

t.test('the same page and cursor for ever stops, without duplicates, with a warning', async (t) => {
  const { server, on, read } = await startPair(t);
  const tools = Array.from({ length: 300 }, (_, i) => tool(`t${i}`));
  on('tools/list', (request) => request.reply({ tools, nextCursor: 'again' }));
  const { value } = await read();
  t.equal(value.definitions.length, 300);
  t.match(value.warnings, [/repeated a cursor/]);
  t.equal(server.received('tools/list').length, 2);
});

t.test('an empty cursor ends a legacy list and continues a modern one', async (t) => {
  for (const [revision, expected] of [
    [LEGACY, 'tool:a'],
    [MODERN, 'tool:a,tool:b'],
  ]) {
    const { on, read } = await startPair(t, { revision });
    on('tools/list', ({ params, reply }) =>
      reply(params.cursor === '' ? { tools: [tool('b')] } : { tools: [tool('a')], nextCursor: '' }),
    );
    t.equal(names(await read()).join(), expected);
  }
});

t.test('a kind that is not advertised, not implemented or null is empty', async (t) => {
  for (const [revision, httpStatus] of [
    [LEGACY, 200],
    [MODERN, 404],
  ]) {
    const capabilities = { tools: {} };
    const { on, read } = await startPair(t, { revision, capabilities, prompts: [{ name: 'a' }] });
    on('tools/list', (request) => request.fail(-32601, 'No such method', undefined, httpStatus));
    t.strictSame(names(await read()), []);
    on('tools/list', (request) => request.reply({ tools: null }));
    t.strictSame(names(await read()), []);
  }
});

t.test(
  'a definition at the depth limit is read, and one past a limit fails the reading',
  async (t) => {
    const nested = (levels) => JSON.parse('['.repeat(levels) + ']'.repeat(levels));
    const { server, read } = await startPair(t, { tools: [tool('a', { x: nested(63) })] });
    t.strictSame(names(await read()), ['tool:a']);
    for (const x of [nested(64), 'x'.repeat(65_536)]) {
      server.tools = [tool('a', { x })];
      t.match(await read(), { failure: { code: 'too_large', message: /64/ } });
    }
  },
);

t.test('each fault has its class, whichever era the server had', async (t) => {
  const elsewhere = await startFixture(t);
  const faults = [
    ['unreachable', status(503), 503],
    ['unreachable', status(405), 405],
    ['unreachable', (_, response) => response.destroy()],
    ['credentials_refused', status(401), 401],
    ['credentials_refused', status(403), 403],
    ['not_found', status(404), 404],
    ['rate_limited', status(429), 429],
    ['request_refused', status(400), 400],
    ['request_refused', (request) => request.fail(-32600, 'Invalid'), 200],
    ['request_refused', (request) => request.fail(-32602, 'Invalid'), 200],
    ['unexpected_response', (request) => request.fail(-32603, 'Broken'), 200],
    ['unexpected_response', status(200, { 'content-type': 'text/html' }, '<p>Welcome'), 200],
    ['unexpected_response', status(200, JSON_TYPE, '{"status":"up"}'), 200],
    ['unexpected_response', status(200, JSON_TYPE, '{"jsonrpc":"2.0","id":0,"result":{}}'), 200],
    ['unexpected_response', status(202), 202],
    ['unexpected_response', (request) => request.reply({}), 200],
    ['unexpected_response', (r) => r.reply({ protocolVersion: '1999', capabilities: {} }), 200],
    [
      'unexpected_response',
      (_, response) => response.write('{', () => response.destroy()) || 1,
      200,
    ],
    ['unexpected_response', (_, response) => response.socket.end('SSH-2.0\r\n')],
    ['too_large', (request) => request.reply({ padding: 'x'.repeat(2 ** 20) }), 200],
    ['too_large', (request) => request.send('x'.repeat(2 ** 20)), 200],
    ['address_not_allowed', status(307, { location: elsewhere.url }), 307],
  ];
  for (const revision of [undefined, LEGACY, MODERN]) {
    const { server, check } = await startPair(t, revision && { revision });
    if (revision) t.match(await check(), { ok: true, httpStatus: 200 });
    for (const [code, intercept, httpStatus] of faults) {
      server.intercept = intercept;
      const outcome = await check();
      t.strictSame(
        [outcome.failure.code, outcome.httpStatus],
        [code, httpStatus],
        String(intercept),
      );
    }
  }
  t.equal(elsewhere.requests.length, 0);
});

t.test('a server that is down, and a header that cannot be sent, say so', async (t) => {
  const { server, check, target } = await startPair(t);
  target.headers = { 'X-API-Key': 'a\nb' };
  t.match(await check(), { failure: { code: 'settings_problem' } });
  target.headers = {};
  await server.close();
  t.match(await check(), { failure: { code: 'unreachable', message: /refused \(ECONNREFUSED\)/ } });
});

t.test('a challenge is passed on', async (t) => {
  const challenge = 'Bearer resource_metadata="https://a.example/meta"';
  const intercept = status(401, { 'www-authenticate': challenge });
  const { check, call } = await startPair(t, { intercept });
  t.match(await check(), { ok: false, httpStatus: 401, wwwAuthenticate: challenge });
  t.match(await call(), { kind: 'failed', httpStatus: 401, wwwAuthenticate: challenge });
});

t.test('neither silence nor a trickle outlasts the timeout', async (t) => {
  const { server, check, target } = await startPair(t);
  target.timeoutMs = 200;
  const trickle = (request, response) => {
    const timer = setInterval(() => request.send(''), 10);
    return response.on('close', () => clearInterval(timer));
  };
  for (const intercept of [() => true, trickle]) {
    server.intercept = intercept;
    t.match(await check(), { failure: { code: 'timeout', message: /0\.2 s/ } });
  }
});

t.test('the era is remembered by server and URL, and a change is followed', async (t) => {
  const { server, check, target } = await startPair(t);
  const sent = async () => {
    server.requests.length = 0;
    t.ok((await check()).ok);
    return server.requests.map(({ method }) => method.replace(/.*\//, '')).join(' ');
  };
  t.equal(await sent(), 'discover initialize initialized');
  t.equal(await sent(), 'initialize initialized');
  target.url = server.url.replace('http', 'HTTP');
  t.equal(await sent(), 'discover initialize initialized');
  server.revision = MODERN;
  t.equal(await sent(), 'initialize discover');
  t.equal(await sent(), 'discover');
  server.revision = LEGACY;
  t.equal(await sent(), 'discover initialize initialized');
});

t.test('a legacy server is read however it takes the probe', async (t) => {
  const ways = [status(404), status(500), status(202), status(200, {}, 'What?'), () => true];
  for (const way of ways) {
    const { on, check, target } = await startPair(t);
    if (way === ways.at(-1)) target.timeoutMs = 4000;
    on('server/discover', way);
    t.ok((await check()).ok);
  }
});

t.test('a passing fault does not make a modern server a legacy one', async (t) => {
  const { server, on, check } = await startPair(t, { revision: MODERN });
  await check();
  on('server/discover', status(500));
  t.match(await check(), { failure: { code: 'unreachable' } });
  t.equal(server.received('initialize').length, 0);
});

t.test('a server of a later revision is refused in its own words', async (t) => {
  const { check } = await startPair(t, { revision: '2030-01-01' });
  t.match(await check(), { failure: { code: 'request_refused', message: /Unsupported version/ } });
});

t.test('initialize is tried whatever status server/discover alone is answered with', async (t) => {
  for (const status of [302, 401, 403, 429, 503]) {
    const { on, read } = await startPair(t, { tools: [tool('a')] });
    on('server/discover', (_, response) => response.writeHead(status).end());
    t.equal((await read()).value?.definitions.length, 1, `${status}`);
  }
});

t.test('a redirect names where it leads, without its query', async (t) => {
  const { server, read } = await startPair(t);
  server.intercept = (_, response) =>
    response.writeHead(307, { location: '/v2/mcp?key=hidden' }).end();
  const { failure } = await read();
  t.equal(failure.redirectsTo, `${server.origin}/v2/mcp`);
  t.match(failure.message, `to ${server.origin}/v2/mcp. `);
  t.ok(server.requests.every(({ path }) => path === '/mcp'));
});

t.test('JSON that is labelled as an event stream is named as the cause', async (t) => {
  const { on, read } = await startPair(t);
  on('tools/list', ({ id }, response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, result: { tools: [] } }, null, 2)),
  );
  t.match((await read()).failure, {
    code: 'unexpected_response',
    message: /plain JSON.*event-stream/,
  });
});

t.test('an integer that a double cannot hold is warned of, wherever it is served', async (t) => {
  const { on, read } = await startPair(t);
  const entry = (name, rest) => `{"name":"${name}","inputSchema":{"type":"object"},${rest}}`;
  const tools = [
    entry('exact', '"a":9007199254740991,"b":"9223372036854775807","c":0.12345678901234567890'),
    entry('hidden', '"_meta":{"a":9223372036854775807}'),
    entry('rounded', '"a":[-9007199254740993]'),
  ];
  on('tools/list', ({ reply }) => reply(`{"tools":[${tools.join()}]}`));
  t.same((await read()).value.warnings, [
    'Tool rounded: an integer is too long for a double, and is served rounded.',
  ]);
});
