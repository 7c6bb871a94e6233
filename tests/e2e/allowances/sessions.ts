import { eventually } from '../../support/eventually.js';
import { MODERN, tool } from '../../support/fixture-server.js';
import { claimsOf } from '../../support/gateway-client.js';
import { startKeepingServer } from './keeping-server.js';
import { BOUNDS, textOf } from './world.js';

export async function sessions(t, world) {
  const { ledger } = world;
  const stored = async () => (await ledger.core.sql`select from upstream_sessions`).length;

  async function keeping(t, settings = {}) {
    const served = await world.served(t, await startKeepingServer(t), {
      session: 'per_client',
      ...settings,
    });
    const { slug, server } = served;
    const open = (size) =>
      eventually(`${size} sessions are open`, () => server.openSessions.size === size);
    await open(0);
    t.teardown(() => ledger.request('DELETE', `/servers/${slug}`));
    return {
      ...served,
      open,
      count: async (client) => textOf(await client.call(`${slug}__count`)),
    };
  }

  await t.test('each client has one session, which any replica continues', async (t) => {
    const { slug, key, server, connect, count } = await keeping(t);
    const [one, two] = [await connect(), await connect()];
    const first = await Promise.all([one, one.other, one, one.other].map(count));
    t.same(first.sort(), ['1', '2', '3', '4'], 'even if its first calls come together');
    t.same([await count(two.other), await count(one), await count(two)], ['1', '5', '2']);
    const modern = world.clientOf(slug, key, { modern: true });
    t.same([await count(modern), await count(modern.other)], ['1', '2']);
    const stranger = world.clientOf(slug, await world.keyOfAnother(), {
      headers: { 'mcp-session-id': one.session },
    });
    t.equal(await count(stranger), '1');
    await eventually('no other session is left open', () => server.openSessions.size === 4);
    const rows = JSON.stringify(await ledger.core.sql`select * from upstream_sessions`);
    for (const id of server.openSessions) t.notMatch(rows, id);
  });

  await t.test('a call in a known session makes no query and no handshake', async (t) => {
    const { slug, server, connect, count } = await keeping(t);
    const client = await connect();
    await count(client);
    const before = server.requests.length;
    await ledger.core.sql`alter table upstream_sessions rename to out_of_reach`;
    t.teardown(
      () => ledger.core.sql`alter table if exists out_of_reach rename to upstream_sessions`,
    );
    t.equal(await count(client), '2');
    t.equal(server.requests.length, before + 1);
    t.match(await (await connect()).call(`${slug}__count`), {
      status: 503,
      error: { data: { reason: 'sessions_unavailable' } },
    });
  });

  await t.test(
    'a session that the server has forgotten is opened afresh, and the call runs once',
    async (t) => {
      const { slug, server, connect, count } = await keeping(t);
      const client = await connect();
      t.same([await count(client), await count(client.other)], ['1', '2']);
      server.openSessions.clear();
      t.same([await count(client), await count(client.other)], ['1', '2']);

      server.openSessions.clear();
      const isUnknown = ({ headers: { 'mcp-session-id': id } }) =>
        id && !server.openSessions.has(id);
      server.takeOver = (request) =>
        isUnknown(request) && request.fail(-32000, 'No valid session ID', undefined, 400);
      t.equal(await count(client), '1');

      const calls = () => server.received('tools/call').length;
      const before = calls();
      server.takeOver = (request, response) =>
        request.method === 'tools/call' && response.writeHead(404).end();
      t.equal((await client.call(`${slug}__count`)).error.data.reason, 'not_found');
      t.equal(calls(), before + 2, 'it is not tried without end');
      server.takeOver = (request, response) =>
        request.method === 'tools/call' && response.writeHead(500).end();
      await count(client);
      t.equal(calls(), before + 3, 'after any other failure it is not sent again');
      for (const [code, status] of [
        [-32002, 404],
        [-32000, 400],
      ]) {
        const sent = calls();
        server.takeOver = ({ method, fail }) =>
          method === 'tools/call' && fail(code, 'The browser session crashed', undefined, status);
        await count(client);
        t.equal(calls(), sent + 1, 'nor after an error of its own');
      }
    },
  );

  await t.test('cookies go back within a session, and to no other', async (t) => {
    const { server, connect, count } = await keeping(t);
    let node = 0;
    server.takeOver = ({ method }, response) => {
      if (method === 'initialize')
        response.setHeader('set-cookie', [`route=${++node}; Path=/`, 'old=1; Max-Age=0']);
    };
    const [one, two] = [await connect(), await connect()];
    for (const client of [one, two, one.other]) await count(client);
    t.same(
      server.received('tools/call').map(({ headers }) => headers.cookie),
      ['route=1', 'route=2', 'route=1'],
    );
  });

  await t.test(
    'pings are answered between calls, across a stop of the replica that listened',
    async (t) => {
      const { server, connect, count } = await keeping(t);
      const client = await connect();
      await count(client.other);
      const [session] = server.openSessions;
      const pong = await server.ping(session);
      t.strictSame(pong.result, {});
      t.equal(claimsOf(pong.headers.authorization).sub, ledger.admin);
      await eventually(
        'the ping is noted',
        async () => (await ledger.core.sql`select from upstream_sessions where is_pinged`).length,
      );

      const before = server.streams.get(session);
      async function stillAnswered() {
        await eventually(
          'another stream is open',
          () => (server.streams.get(session) ?? before) !== before,
        );
        t.strictSame((await server.ping(session)).result, {});
        t.equal(await count(client), '2');
      }
      await (world.hasReplicas
        ? world.withoutSecond(stillAnswered)
        : ledger.restart().then(stillAnswered));
    },
  );

  await t.test('a stream that floods is dropped, and the session goes on', async (t) => {
    const { server, connect, count } = await keeping(t);
    const client = await connect();
    await count(client);
    const [stream] = server.streams.values();
    for (let id = 0; id < 5000; id++) stream.send({ jsonrpc: '2.0', id, method: 'roots/list' });
    await eventually('it is dropped', () => stream.aborted);
    t.equal(await count(client), '2');
    t.ok(server.requests.filter(({ error }) => error).length <= 50);
  });

  await t.test(
    "a session ends with its client's, with the key, the selection, a setting or the server",
    async (t) => {
      const { slug, keyId, server, connect, count, open } = await keeping(t);
      const other = await world.keyOfAnother();
      const [one, two, three] = [await connect(), await connect(), await connect({}, other)];
      for (const client of [one, two, three]) await count(client.other);
      const end = (client) => client.post(undefined, {}, { method: 'DELETE' });
      await end(world.clientOf(slug, other, { headers: { 'mcp-session-id': one.session } }));
      t.equal(await count(one), '2', 'nobody else can end it');
      t.equal((await end(one)).status, 200);
      await open(2);
      await ledger.api('DELETE', `/keys/${keyId}`);
      await open(1);

      const gateway = (servers) => ledger.api('PATCH', `/gateways/${slug}`, { servers });
      await gateway([]);
      await open(0);
      await gateway([{ slug }]);
      t.equal(await count(three), '1');
      await ledger.api('PATCH', `/servers/${slug}`, { sendIdentityToken: false });
      await open(0);
      t.equal(await count(three), '1');
      await ledger.api('DELETE', `/servers/${slug}`);
      await open(0);
      await eventually(
        'nothing is left',
        async () => server.streams.size === 0 && (await stored()) === 0,
      );
      t.pass();
    },
  );

  await t.test('sessions are bounded for each caller and each server', async (t) => {
    const { slug, connect, count, open } = await keeping(t);
    const tryMany = async (key?) => {
      const clients = await Promise.all(Array.from({ length: 8 }, () => connect({}, key)));
      const answers = await Promise.all(
        clients.map((client, at) => (at % 2 ? client : client.other).call(`${slug}__count`)),
      );
      return {
        kept: clients.filter((_, at) => answers[at].result),
        errors: answers.flatMap(({ error }) => error ?? []),
      };
    };
    const own = await tryMany();
    t.equal(own.kept.length, Number(BOUNDS.MAX_SESSIONS_PER_CALLER));
    t.match(own.errors[0], { message: /You have too many/, data: { reason: 'too_many_sessions' } });
    const others = await tryMany(await world.keyOfAnother());
    t.equal(others.kept.length, 2);
    t.match(others.errors[0].message, /This server has too many/);
    await open(Number(BOUNDS.MAX_SESSIONS_PER_SERVER));
    t.equal(await count(own.kept[0]), '2');
  });

  await t.test('a server of 2026-07-28 has no session to keep', async (t) => {
    await eventually('earlier sessions have ended', async () => (await stored()) === 0);
    const { slug, client } = await world.served(
      t,
      { tools: [tool('a')], revision: MODERN },
      { session: 'per_client' },
    );
    for (const each of [client, client.other, client.other])
      t.equal(textOf(await each.call(`${slug}__a`)), 'called a');
    t.equal(await stored(), 0);
  });

  await t.test('an idle session is ended, and one with a call under way is not', async (t) => {
    await ledger.restart({ SERVER_SESSION_IDLE_TIMEOUT: '1s' });
    const { slug, server, connect, count, open } = await keeping(t);
    const [busy, idle] = [await connect(), await connect()];
    let held;
    server.takeOver = (request) => request.params?.name === 'ask' && (held = request);
    const call = busy.call(`${slug}__ask`);
    await eventually('the call has arrived', () => held);
    await count(idle);
    await open(1);
    t.same([...server.openSessions], [held.headers['mcp-session-id']]);
    held.reply({ content: [] });
    await call;
    await open(0);
  });
}
