import { once } from 'node:events';
import { connect } from 'node:net';
import t from 'tap';
import { fetchThrough } from '../../../infrastructure/outbound/fetch.js';
import { createOutbound } from '../../../infrastructure/outbound/outbound.js';
import { eventually } from '../../support/eventually.js';
import { startFixture } from '../../support/fixture-server.js';

const allowing = (pattern) => ({ networks: [{ pattern, allowHttp: true }], allowLoopback: false });
const REFUSED = { name: 'OutboundError', code: 'address_not_allowed' };
const URL_BY_NAME = 'http://tools.corp.example/hook?a=1';

/** Names resolve as the test says, and whatever is dialled, the connection goes to the fixture. */
async function setUp(t, intercept = (_, response) => response.end('hello')) {
  const server = await startFixture(t, { intercept });
  const world = { server, policy: allowing('10.0.0.0/8'), addresses: ['10.0.0.1'], dialled: [] };
  const outbound = createOutbound(() => world.policy, {
    resolver: async () => world.addresses,
    async dialer(addresses) {
      world.dialled.push(addresses);
      const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
      await once(socket, 'connect');
      return socket;
    },
  });
  t.teardown(() => outbound.close());
  return Object.assign(world, outbound);
}

t.test('a request goes to the addresses that were checked, under its own name', async (t) => {
  const { fetch, server, dialled } = await setUp(t);
  const body = new URLSearchParams({ code: 'a b' });
  t.equal(await (await fetch(URL_BY_NAME, { method: 'POST', body })).text(), 'hello');
  t.strictSame(dialled, [['10.0.0.1']]);
  t.match(server.requests[0], {
    path: '/hook?a=1',
    raw: 'code=a+b',
    headers: { host: 'tools.corp.example', 'content-type': /form-urlencoded/ },
  });
});

t.test('nothing is dialled when any address of a name, or a literal one, is refused', async (t) => {
  const world = await setUp(t);
  for (const bad of ['192.168.0.1', '169.254.169.254', '::ffff:127.0.0.1']) {
    world.addresses = ['10.0.0.1', bad];
    await t.rejects(world.fetch(URL_BY_NAME), REFUSED);
  }
  world.addresses = ['10.0.0.1'];
  for (const url of ['https://2130706433/', 'https://[fe80::1]/', 'ftp://tools.corp.example/']) {
    await t.rejects(world.fetch(url), REFUSED);
  }
  t.strictSame(world.dialled, []);
});

t.test('a name that is rebound is refused at the next connection', async (t) => {
  const world = await setUp(t, (_, response) => response.setHeader('connection', 'close').end());
  await world.fetch(URL_BY_NAME);
  world.addresses = ['127.0.0.1'];
  await t.rejects(world.fetch(URL_BY_NAME), REFUSED);
  t.equal(world.server.requests.length, 1);
});

t.test('a name whose look-up hangs is asked for once, however often it is tried', async (t) => {
  const asked = [];
  const resolver = (name) => new Promise(() => asked.push(name));
  const policy = allowing('10.0.0.0/8');
  const outbound = createOutbound(() => policy, { resolver });
  t.teardown(() => outbound.close());
  for (let tries = 0; tries < 3; tries++) {
    await t.rejects(outbound.fetch(URL_BY_NAME, { timeoutMs: 5 }), { code: 'timeout' });
  }
  t.strictSame(asked, ['tools.corp.example']);
});

t.test('a pooled connection is reused, but not once the policy has changed', async (t) => {
  const world = await setUp(t);
  for (let i = 0; i < 6; i++) await world.fetch(URL_BY_NAME);
  t.ok(world.dialled.length < 6);
  world.policy = allowing('172.16.0.0/12');
  await t.rejects(world.fetch(URL_BY_NAME), REFUSED);
  t.equal(world.server.requests.length, 6);
});

t.test('the real dialer uses the checked address and asks no resolver of its own', async (t) => {
  const server = await startFixture(t, { intercept: (_, response) => response.end() });
  const policy = { ...allowing('pinned.invalid'), allowLoopback: true };
  const outbound = createOutbound(() => policy, { resolver: async () => ['127.0.0.1'] });
  t.teardown(() => outbound.close());
  const url = server.url.replace('127.0.0.1', 'pinned.invalid');
  t.equal((await outbound.fetch(url)).status, 200);
  const notTls = { code: 'unreachable', message: /^TLS failed/ };
  await t.rejects(outbound.fetch(url.replace('http', 'https')), notTls);
});

t.test('a redirect is returned and not followed', async (t) => {
  const { fetch, server } = await setUp(t, (_, r) => r.writeHead(302, { location: '/b' }).end());
  const response = await fetch(URL_BY_NAME, { redirect: 'follow' });
  t.strictSame([response.status, response.headers.get('location')], [302, '/b']);
  t.equal(server.requests.length, 1);
});

t.test('size, time, the signal and closing each end a fetch', async (t) => {
  const { fetch, server, close } = await setUp(t);
  t.ok(await fetch(URL_BY_NAME, { maxBytes: 5 }));
  await t.rejects(fetch(URL_BY_NAME, { maxBytes: 4 }), { code: 'too_large' });
  server.intercept = (request) => request.send('never finished');
  const stop = new AbortController();
  const aborted = fetch(URL_BY_NAME, { signal: stop.signal });
  const request = await eventually('the request arrives', () => server.requests[2]);
  stop.abort(new Error('No longer wanted'));
  await t.rejects(aborted, { message: 'No longer wanted' });
  await eventually('the connection is dropped', () => request.aborted);
  await t.rejects(fetch(URL_BY_NAME, { timeoutMs: 50 }), { code: 'timeout' });
  await close();
  await t.rejects(fetch(URL_BY_NAME), { message: /shutting down/ });
});

t.test('a malformed header is refused without being quoted', async (t) => {
  const { fetch } = await setUp(t);
  const error = await fetch(URL_BY_NAME, { headers: { a: 'hunter2\nb' } }).catch((e) => e);
  t.equal(error.code, 'settings_problem');
  t.notMatch(error.message, /hunter2/);
});

t.test("only MCP requests use a sidecar's port, even once it is connected", async (t) => {
  const world = await setUp(t);
  world.policy = { networks: [], allowLoopback: false, loopbackPorts: [9001] };
  world.addresses = ['127.0.0.1'];
  const asServer = fetchThrough(world.dispatch);
  for (const url of ['http://127.0.0.1:9001/', 'http://localhost:9001/', 'http://[::1]:9001/']) {
    t.equal(await (await asServer(url)).text(), 'hello');
    await t.rejects(world.fetch(url), REFUSED);
  }
  await t.rejects(asServer('http://127.0.0.1:9002/'), REFUSED);
  await t.rejects(asServer('https://tools.corp.example:9001/'), REFUSED);
  await t.rejects(world.fetch('https://tools.corp.example:9001/'), REFUSED);
  t.equal(world.dialled.length, 3);
});
