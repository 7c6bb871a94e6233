import { deepEqual } from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import Fastify from 'fastify';
import t from 'tap';
import { createBudget } from '../../../application/budget.js';
import { answerProblem } from '../../../interfaces/api/problems.js';
import { drawOnBudget } from '../../../interfaces/bodies.js';
import { eventually } from '../../support/eventually.js';
import { MODERN, tool } from '../../support/fixture-server.js';
import { startRig } from '../../support/gateway-rig.js';
import { upstreamFor } from '../../support/upstream.js';

const MIB = 2 ** 20;
const TEXT = 'ж'.repeat(100_000);
const LARGE = { content: [{ type: 'text', text: TEXT }] };
const tools = [tool('large'), tool('small')];
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** A gateway whose pools hold 3 MiB each. `answer` takes the calls of its tool `up__large`. */
async function startSmall(
  t,
  answer,
  { patienceMs = 60_000, sse, timeoutSeconds = 60, ...more } = {},
) {
  const budget = createBudget(9 * MIB, patienceMs);
  const rig = await startRig(t, { budget, ...more });
  const intercept = (request, response) =>
    request.params?.name === 'large' && (answer(request, response) ?? true);
  const lists = { tools, intercept, sse, revision: MODERN };
  const { server, client } = await rig.expose('up', lists, { timeoutSeconds });
  rig.person('bob');
  rig.team('blue', { members: { ada: 'member', bob: 'member' } });
  const other = rig.client('up', rig.key({ type: 'user', id: 'bob' }));
  const isEmpty = () =>
    Object.values(budget).every((pool) => pool.levels().held + pool.levels().waiting === 0);
  t.teardown(() => deepEqual(rig.errors, []));
  const emptied = () => eventually('the budget is unused', isEmpty);
  return { rig, budget, server, client, other, emptied };
}

/** Takes all the room that `caller` may have, as unread answers would. Gives the way to undo it. */
function fill(pool, caller) {
  const hold = pool.hold(caller);
  hold.keep(1.5 * MIB);
  return () => hold.release();
}

const waitingIn = (pool, count) =>
  eventually(`${count} wait for room`, () => pool.levels().waiting === count);

/** A connection that reads nothing until it is told to. */
function rawClient(t, { url, key }) {
  const { port, pathname } = new URL(url);
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  t.teardown(() => socket.destroy());
  const head = (length) =>
    `POST ${pathname} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${key}\r\n` +
    `Content-Type: application/json\r\n${length}\r\n\r\n`;
  function rpc(method, params = {}) {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    return head(`Content-Length: ${body.length}`) + body;
  }
  return { socket, head, rpc };
}

for (const sse of [false, true]) {
  t.test(`many large calls at once all get their whole answers (streamed: ${sse})`, async (t) => {
    const { server, client, emptied } = await startSmall(t, (r) => r.reply(LARGE), { sse });
    const answers = await Promise.all(times(20, () => client.call('up__large', { text: TEXT })));
    t.ok(answers.every(({ result }) => result.content[0].text === TEXT));
    t.equal(server.received('tools/call').length, 20);
    await emptied();
  });
}

t.test('without room an answer waits past its timeout, and the next call is refused', async (t) => {
  const options = { patienceMs: 2200, timeoutSeconds: 60 };
  const started = await startSmall(t, (r) => r.reply(LARGE), options);
  const { rig, budget, server, client, other, emptied } = started;
  await client.call('up__small');
  const undo = fill(budget.answers, 'ada');
  rig.serve('up', server, { timeoutSeconds: 2 });
  const waiting = client.call('up__large');
  await waitingIn(budget.answers, 1);
  rig.serve('up', server, options);

  const secondKey = rig.client('up');
  const refused = await secondKey.call('up__large');
  t.match(refused, { status: 429, error: { code: -32010, data: { reason: 'over_budget' } } });
  t.equal(refused.headers.get('retry-after'), '1');
  t.equal(server.received('tools/call').length, 2, 'the refused call was not sent');
  t.match((await rig.recordsOf('up')).at(-1), { outcome: 'refused', reason: 'over_budget' });
  t.match(await rig.registry.metrics(), /budget_refusals_total 1\n/);
  t.match(await rig.registry.metrics(), /budget_waiting\{pool="answers"\} 1\n/);

  t.same((await other.call('up__large')).result, LARGE, 'another person has room');
  const elsewhere = await rig.expose('elsewhere', { tools });
  t.ok((await elsewhere.client.call('elsewhere__small')).result, 'small calls need none');
  undo();
  t.same((await waiting).result, LARGE);
  await emptied();
});

t.test('hanging up gives back the room of a body, of an answer and of a wait', async (t) => {
  const halfAnswer = (_, response) => response.writeHead(200).write(TEXT) || true;
  const { budget, client, emptied } = await startSmall(t, halfAnswer);
  const sockets = times(6, (index) => {
    const { socket, head, rpc } = rawClient(t, client);
    if (index < 3) socket.write(rpc('tools/call', { name: 'up__large' }));
    else socket.write(head(`Content-Length: ${MIB}`) + TEXT);
    return socket;
  });
  await waitingIn(budget.answers, 2);
  await waitingIn(budget.requests, 1);
  for (const socket of sockets) socket.destroy();
  t.ok(await emptied());
});

t.test('a large body for which its sender has no room is refused, and no other', async (t) => {
  const { budget, client, other, server } = await startSmall(t, () => false, { patienceMs: 20 });
  fill(budget.requests, 'ada');
  const refused = await client.call('up__small', { text: TEXT });
  t.match(refused, { status: 429, error: { code: -32010, data: { reason: 'over_budget' } } });
  t.same(server.requests, []);
  t.ok((await client.call('up__small')).result);
  t.ok((await other.call('up__small', { text: TEXT })).result);
});

t.test('a client that pipelines and never reads is served no further, and dropped', async (t) => {
  const answer = (request) => request.reply({ content: [], filler: 'x'.repeat(1_000_000) });
  const { budget, server, client, emptied } = await startSmall(t, answer, { checkMs: 100 });
  const { socket, rpc } = rawClient(t, client);
  socket.write(rpc('tools/call', { name: 'up__large' }).repeat(200));
  await eventually('an answer is unread', () => budget.answers.levels().held > 0);
  await eventually('the connection is reset', () => socket.destroyed || void socket.write('\r\n'));
  await emptied();
  t.ok(server.received('tools/call').length < 100);
});

t.test('pipelined requests are all answered in order, up to a bound', async (t) => {
  const { client } = await startSmall(t, () => true);
  const honest = rawClient(t, client);
  let text = '';
  honest.socket.on('data', (chunk) => (text += chunk));
  honest.socket.write((honest.rpc('ping') + honest.rpc('prompts/list')).repeat(25));
  const results = () => text.match(/(?<="result":)\{.*?\}/g) ?? [];
  await eventually('all are answered', () => results().length === 50);
  t.equal(results().join(''), '{}{"prompts":[]}'.repeat(25));

  const { socket, rpc } = rawClient(t, client);
  socket.write(rpc('tools/call', { name: 'up__large' }));
  socket.resume().write('GET /mcp/up HTTP/1.1\r\nHost: a\r\n\r\n'.repeat(4200));
  await new Promise((closed) => socket.on('close', closed));
});

t.test('a caller who leaves lists unread gets no more of them', async (t) => {
  const { budget, client, other } = await startSmall(t, () => false, { patienceMs: 20 });
  fill(budget.answers, 'lists of ada');
  t.match((await client.rpc('tools/list')).error, { data: { reason: 'over_budget' } });
  t.same(await other.toolNames(), ['up__large', 'up__small']);
});

t.test('a flood of progress reaches a reader whole, and does not pile up for others', async (t) => {
  const COUNT = 8000;
  function flood({ params, send, reply }) {
    const { progressToken } = params._meta;
    for (let progress = 0; progress < COUNT; progress++) {
      send({
        jsonrpc: '2.0',
        method: 'notifications/progress',
        params: { progressToken, progress },
      });
    }
    return reply({ content: [] });
  }
  const { rig, budget, client } = await startSmall(t, flood);
  const asking = (progressToken) => ({ name: 'up__large', _meta: { progressToken } });
  const { messages, result } = await client.rpc('tools/call', asking(1));
  t.same([messages.length, result], [COUNT + 1, { content: [] }]);

  // Each report repeats the token, so these would come to 9 MB.
  const { socket, rpc } = rawClient(t, client);
  socket.write(rpc('tools/call', asking('x'.repeat(1000))));
  await eventually('the call has ended', async () => (await rig.recordsOf('up')).length === 2);
  t.ok(budget.answers.levels().held < MIB / 4);
});

const HOSTILE = {
  'comes a byte at a time': [
    'too_large',
    ({ socket }) =>
      socket.write(
        `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${'1\r\n \r\n'.repeat(9000)}`,
      ),
  ],
  'is endless interim responses': [
    'too_large',
    ({ socket }) => socket.write('HTTP/1.1 102 Processing\r\n\r\n'.repeat(100)),
  ],
  'is endless comments': [
    'too_large',
    (response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(':\n\n'.repeat(MIB / 2)),
  ],
  'is compressed': [
    'unexpected_response',
    (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(TEXT)),
  ],
};

for (const [what, [reason, answer]] of Object.entries(HOSTILE)) {
  t.test(`an answer that ${what} fails its call, and keeps nothing`, async (t) => {
    const { client, emptied } = await startSmall(t, (_, response) => answer(response) || true);
    t.match((await client.call('up__large')).error, { code: -32603, data: { reason } });
    await emptied();
  });
}

t.test('a request in tiny pieces, or with countless members, is refused', async (t) => {
  const { client } = await startSmall(t, () => false);
  const { socket, head } = rawClient(t, client);
  socket.write(head('Transfer-Encoding: chunked') + '1\r\n \r\n'.repeat(9000));
  t.match((await once(socket, 'data')).toString(), /^HTTP\/1.1 413 .*tiny pieces/s);
  const _meta = Object.fromEntries(times(257, (index) => [`k${index}`, 0]));
  const { error } = await client.rpc('tools/call', { name: 'up__small', _meta });
  t.match(error, { code: -32600, message: /at most 256 members/ });
});

t.test("a caller who takes all of a server's places shuts out nobody else", async (t) => {
  const { server, client, other } = await startSmall(t, () => true, { callsPerServer: 10 });
  for (let count = 0; count < 10; count++) void client.call('up__large').catch(() => {});
  await eventually('all have arrived', () => server.received('tools/call').length === 10);
  t.match((await client.call('up__small')).error, { data: { reason: 'server_busy' } });
  t.ok((await other.call('up__small')).result);
});

t.test('readings that together pass their pool take turns, and all end whole', async (t) => {
  const { server } = await startSmall(t, () => false);
  const description = 'x'.repeat(60_000);
  Object.assign(server, { pageSize: 3, tools: times(9, (n) => tool(`t${n}`, { description })) });
  const budget = createBudget(3 * 600_000);
  const { read } = upstreamFor(t, server.url, budget);
  let [peak, waited] = [0, 0];
  server.intercept = () => {
    const { held, waiting } = budget.readings.levels();
    [peak, waited] = [Math.max(peak, held), Math.max(waited, waiting)];
  };
  const readings = await Promise.all(times(12, read));
  t.ok(readings.every(({ value }) => value.definitions.length === 9));
  t.ok(waited > 0 && peak < 12 * 360_000, `${waited} waited, and ${peak} bytes were held`);
  t.equal(budget.readings.levels().held, 0);
});

t.test("other routes' large bodies and answers draw on the budget too", async (t) => {
  const budget = createBudget(9 * MIB, 20);
  const app = Fastify({ forceCloseConnections: true }).setErrorHandler(answerProblem);
  drawOnBudget(
    app.decorate('storageRefusal', () => {}),
    budget,
  );
  app.get('/text', ({ query }) => 'x'.repeat(Number(query.length)));
  app.post('/echo', ({ body }) => body);
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  t.teardown(() => app.close());
  const get = (length) => fetch(`${url}/text?length=${length}`);
  const post = (body) => fetch(`${url}/echo`, { method: 'POST', body, duplex: 'half' });
  t.equal(await (await post(TEXT)).text(), TEXT);
  t.equal((await post(new Blob([TEXT.repeat(6)]).stream())).status, 413);

  const { socket } = rawClient(t, { url });
  socket.write(`GET /text?length=${32 * MIB} HTTP/1.1\r\nHost: a\r\n\r\n`);
  await eventually('the answer is unread', () => budget.answers.levels().held === 32 * MIB);
  fill(budget.requests, 'API /echo');
  for (const refused of [await get(MIB), await post(TEXT)]) {
    t.match(await refused.json(), { status: 429, code: 'over_budget', retryAfterSeconds: 1 });
  }
  t.same([(await get(100)).status, (await post('small')).status], [200, 200]);
  socket.destroy();
  t.ok(await eventually('there is room again', async () => (await get(20_000)).ok));
});
