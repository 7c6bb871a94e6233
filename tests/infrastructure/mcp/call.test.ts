import { setImmediate as tick } from 'node:timers/promises';
import t from 'tap';
import { eventually } from '../../support/eventually.js';
import { LEGACY, MODERN } from '../../support/fixture-server.js';
import { startPair } from '../../support/upstream.js';

const ERAS = [LEGACY, MODERN];
const STREAM = { 'content-type': 'text/event-stream; charset=utf-8' };
const message = (rest) => JSON.stringify({ jsonrpc: '2.0', ...rest });
const calls = (server) => server.received('tools/call');

t.test('arguments and results keep their digits', async (t) => {
  for (const revision of ERAS) {
    const { server, on, call } = await startPair(t, { revision });
    const result = '{"content":[],"structuredContent":{"n":9223372036854775807,"f":1.0}}';
    on('tools/call', (request) => request.reply(result));
    t.match(await call({ arguments: '{"n":9223372036854775807}' }), { kind: 'result', result });
    t.match(calls(server)[0].raw, '"arguments":{"n":9223372036854775807}');
  }
});

t.test('prompts and resources go by their own name or URI, however odd', async (t) => {
  for (const revision of ERAS) {
    const { call } = await startPair(t, { revision });
    const name = 'memo:"ü"\n';
    const prompt = JSON.parse((await call({ method: 'prompts/get', name })).result);
    t.equal(prompt.messages[0].content.text, `called ${name}`);
    t.equal(
      JSON.parse((await call({ method: 'resources/read', name })).result).contents[0].uri,
      name,
    );
  }
});

t.test('a legacy call has its own session, and a modern one is a single request', async (t) => {
  const legacy = await startPair(t, { sessions: true });
  await Promise.all([legacy.call(), legacy.call()]);
  await legacy.close();
  t.equal(new Set(calls(legacy.server).map(({ headers }) => headers['mcp-session-id'])).size, 2);
  t.equal(legacy.server.openSessions.size, 0);
  const modern = await startPair(t, { revision: MODERN });
  await modern.call();
  await modern.call();
  const methods = modern.server.requests.map(({ method }) => method);
  t.strictSame(methods, ['server/discover', 'tools/call', 'tools/call']);
});

t.test('credentials go with every request, and parameters with the call alone', async (t) => {
  const { server, call, close, target } = await startPair(t, { sessions: true });
  target.headers = { authorization: 'replaced', 'Mcp-Session-Id': 'ignored' };
  const meta = new Map([
    ['trace', '1.0'],
    ['progressToken', '"theirs"'],
    ['io.modelcontextprotocol/clientCapabilities', '{"sampling":{}}'],
  ]);
  const headers = { Authorization: 'Bearer token', 'Mcp-Param-Region': 'eu' };
  t.equal((await call({ headers, meta })).kind, 'result');
  await close();
  t.ok(server.requests.every(({ headers }) => headers.authorization === 'Bearer token'));
  t.strictSame(
    server.requests.filter(({ headers }) => headers['mcp-param-region']),
    calls(server),
  );
  t.match(calls(server)[0].raw, '"_meta":{"trace":1.0}');
});

t.test('SSE with CRLF, an empty first event and a result split anywhere arrives', async (t) => {
  const { on, call } = await startPair(t);
  on('tools/call', async ({ id }, response) => {
    const lines = [
      'id: 1',
      'data:',
      '',
      ': alive',
      `data: {"id":${id},`,
      'data: "result":{"a":"😀"}}',
    ];
    response.writeHead(200, STREAM);
    for (const byte of Buffer.from(`\uFEFF${lines.join('\r\n')}\r\n\r\n`)) {
      response.write(Buffer.of(byte));
      await tick();
    }
  });
  t.match(await call(), { kind: 'result', result: '{"a":"😀"}' }, 'though the stream stays open');
});

t.test(
  'a batch, a byte order mark, a quoted id and an unfinished last event are read',
  async (t) => {
    const { on, call } = await startPair(t);
    const bodies = [
      [
        {},
        (id) => `[${message({ method: 'notifications/message' })},${message({ id, result: {} })}]`,
      ],
      [{}, (id) => `\uFEFF${message({ id: `${id}`, result: {}, error: null })}`],
      [STREAM, (id) => `\uFEFFdata: ${message({ id, result: {} })}`],
    ];
    for (const [headers, body] of bodies) {
      on('tools/call', ({ id }, response) => response.writeHead(200, headers).end(body(id)));
      t.match(await call(), { kind: 'result', result: '{}' });
    }
  },
);

t.test(
  'a legacy stream that the server closes early is taken up again, not called again',
  async (t) => {
    const { server, call } = await startPair(t);
    server.intercept = ({ method, headers, send }, response) => {
      if (method === 'tools/call')
        return response.writeHead(200, STREAM).end('id: 7\nretry: 1\ndata:\n\n');
      return headers['last-event-id'] === '7' && send({ id: calls(server)[0].id, result: {} });
    };
    t.equal((await call()).kind, 'result');
    t.equal(calls(server).length, 1);
  },
);

t.test("progress arrives as it comes, with the caller's token", async (t) => {
  for (const revision of ERAS) {
    const { on, call } = await startPair(t, { revision });
    const seen = [];
    on('tools/call', async ({ params, send, reply }) => {
      const method = 'notifications/progress';
      send({ method, params: { progressToken: 'another', progress: 9 } });
      for (const progress of [1, 2, 3]) {
        send({ method, params: { progressToken: params._meta.progressToken, progress } });
        await eventually('the caller has it', () => seen.length === progress);
      }
      reply({ content: [] });
    });
    await call({ progress: { token: '"mine"', report: (params) => seen.push(params) } });
    t.strictSame(
      seen,
      [1, 2, 3].map((n) => `{"progressToken":"mine","progress":${n}}`),
    );
  }
});

t.test('cancelling one of two calls stops that one, in the way of its era', async (t) => {
  for (const revision of ERAS) {
    const { server, on, start, close } = await startPair(t, { revision, sessions: true });
    on('tools/call', () => true);
    const [first, second] = [start({ name: 'first' }), start({ name: 'second' })];
    await eventually('both arrive', () => calls(server).length === 2);
    const [stopped, kept] = calls(server).sort((a, b) =>
      a.params.name.localeCompare(b.params.name),
    );
    first.cancel();
    t.equal((await first.outcome).kind, 'cancelled');
    await eventually('the connection is dropped', () => stopped.aborted);
    kept.reply({});
    t.equal((await second.outcome).kind, 'result');
    second.cancel();
    await close();
    const told = server.received('notifications/cancelled').map(({ params }) => params.requestId);
    t.strictSame(told, revision === LEGACY ? [stopped.id] : []);
    t.equal(server.openSessions.size, 0);
  }
});

t.test('a call cancelled during the handshake is never sent, and its session ends', async (t) => {
  const { server, on, start, close } = await startPair(t, { sessions: true });
  on('initialize', () => (pending.cancel(), false));
  const pending = start();
  t.equal((await pending.outcome).kind, 'cancelled');
  await close();
  t.strictSame([calls(server), server.openSessions.size], [[], 0]);
  t.equal(server.requests.at(-1).httpMethod, 'DELETE');
});

t.test('ping is answered, and sampling, elicitation and roots are refused', async (t) => {
  const { server, on, call } = await startPair(t, { sessions: true });
  const methods = ['ping', 'sampling/createMessage', 'elicitation/create', 'roots/list'];
  const replyTo = (id) => server.requests.find((request) => request.id === id);
  on('tools/call', async ({ send, reply }) => {
    for (const method of methods) send({ id: method, method });
    await eventually('all are answered', () => methods.every(replyTo));
    reply({});
  });
  t.equal((await call()).kind, 'result');
  const replies = methods.map(replyTo).map(({ result, error }) => result ?? error.code);
  t.strictSame(replies, [{}, -32601, -32601, -32601]);
  on('tools/call', ({ send }) =>
    Array.from({ length: 101 }, (_, id) => send({ id, method: 'ping' })),
  );
  t.match(await call(), { failure: { message: /more than 100 requests/ } });
});

t.test('a demand for input is refused, and state alone is handed back', async (t) => {
  const { server, on, call } = await startPair(t, { revision: MODERN });
  const again = { resultType: 'input_required', requestState: 'state' };
  const demands = [
    ({ reply }) => reply({ ...again, inputRequests: { a: { method: 'roots/list' } } }),
    ({ fail }) => fail(-32021, 'Needs sampling', undefined, 400),
    ({ fail }) => fail(-32042, 'Open this link', { elicitations: [] }),
  ];
  for (const demand of demands) {
    on('tools/call', demand);
    t.equal((await call()).kind, 'input_refused');
  }
  t.equal(calls(server).length, demands.length);
  on('tools/call', ({ params, reply }) => params.requestState !== 'state' && reply(again));
  t.equal((await call()).kind, 'result');
  on('tools/call', ({ reply }) => reply(again));
  t.match(await call(), { failure: { message: /10 rounds/ } });
});

t.test("the server's own error passes through, and no secret does", async (t) => {
  const { on, call, target } = await startPair(t);
  target.secrets = ['Token static-key', '12345678'];
  const headers = { Authorization: 'Bearer identity' };
  on('tools/call', ({ fail }) => fail(7, 'No static-key', { seen: ['identity', 2] }));
  const error = '{"code":7,"message":"No [redacted]","data":{"seen":["[redacted]",2]}}';
  t.match(await call({ headers }), { kind: 'error', code: 7, error });
  on('tools/call', ({ fail }) => fail(7, 'No', { key: 12345678 }));
  t.equal((await call()).error, '{"code":7,"message":"No"}');
  on('tools/call', (_, response) => response.writeHead(500).end('No\nstatic-key'));
  t.match(await call(), {
    kind: 'failed',
    httpStatus: 500,
    failure: { message: /: No \[redacted\]$/ },
  });
});

t.test('an error too long to search for secrets keeps only its code', async (t) => {
  const { on, call } = await startPair(t);
  on('tools/call', ({ fail }) => fail(7, 'x'.repeat(65_537), 'x'.repeat(65_537)));
  t.equal((await call()).error, '{"code":7,"message":"[too long to show]"}');
});

t.test('a call that may have reached the server is never sent twice', async (t) => {
  const faults = [
    (_, response) => response.destroy(),
    (_, response) => response.writeHead(200, STREAM).end(),
    ...[400, 404, 500, 503].map((code) => (_, response) => response.writeHead(code).end()),
  ];
  for (const revision of ERAS) {
    const { server, on, call, check } = await startPair(t, { revision });
    for (const fault of faults) {
      await check();
      on('tools/call', fault);
      t.equal((await call()).kind, 'failed');
    }
    t.equal(calls(server).length, faults.length);
  }
});

t.test('a call follows a server into the other era', async (t) => {
  const { server, call } = await startPair(t);
  for (const revision of [LEGACY, MODERN, LEGACY]) {
    server.revision = revision;
    t.equal((await call()).kind, 'result', revision);
  }
});
