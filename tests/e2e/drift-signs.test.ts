import { randomUUID } from 'node:crypto';
import t from 'tap';
import { createReadingRequests } from '../../infrastructure/replicas/reading-requests.js';
import { eventually } from '../support/eventually.js';
import { LEGACY, MODERN, startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startLedger } from '../support/ledger.js';

const ledger = await startLedger(t);
const { sql } = ledger.core;
const requests = createReadingRequests(sql);
const [BEFORE, AFTER] = [
  [tool('a'), tool('b')],
  [tool('a', { description: 'Changed.' }), tool('b')],
];

/** Ends the pause that follows a requested reading, in place of waiting for it. */
const endPause = (id) => sql`update server_watch set due_at = now() where server_id = ${id}`;
const rowOf = async (id) => (await sql`select * from server_watch where server_id = ${id}`)[0];

async function published(t, slug, options = {}, settings = {}) {
  const server = await startFixture(t, { tools: BEFORE, version: '1', ...options });
  await ledger.publish(slug, server, settings);
  const { id } = await ledger.api('GET', `/servers/${slug}`);
  const { url, key } = await ledger.gateway(slug);
  const client = gatewayClient(url, key);
  server.requests.length = 0;
  return {
    id,
    server,
    client,
    call: (name) => client.call(`${slug}__${name}`),
    readings: () => server.received('tools/list').length,
    withdrawn: () =>
      eventually('a is withdrawn', async () => (await client.toolNames()).length === 1),
    timeline: () => ledger.list(`/servers/${slug}/timeline`),
    /** Whether no reading has been asked for that is still to be made. */
    isIdle: async () => rowOf(id).then((row) => !row.has_new_version && row.notices === 0),
  };
}

const listChanged = (list) => ({ jsonrpc: '2.0', method: `notifications/${list}/list_changed` });

t.test(
  'calls that meet a new version wait for one reading, and only the changed tool is refused',
  async (t) => {
    const { server, call, readings, timeline, isIdle } = await published(t, 'bump');
    t.ok((await call('a')).result);
    Object.assign(server, { version: '2', tools: AFTER });
    const answers = await Promise.all(['a', 'b', 'a', 'b'].map(call));
    t.same(
      answers.map(({ error }) => error?.code),
      [-32602, undefined, -32602, undefined],
    );
    t.same(
      server.received('tools/call').map(({ params }) => params.name),
      ['a', 'b', 'b'],
    );
    await eventually('no reading is left to make', isIdle);
    t.equal(readings(), 1);
    t.match((await timeline())[0], { actor: 'system', why: 'The server announced a new version' });
    t.match(await ledger.list('/audit?server=bump&action=server.refresh&order=newest'), [
      { after: { trigger: 'new_version' } },
    ]);
    t.match(await ledger.api('GET', '/servers/bump'), { health: { trigger: 'refresh' } });
  },
);

t.test(
  'a version with the same definitions is read once, and so are two that alternate',
  async (t) => {
    const { server, call, readings, timeline, isIdle } = await published(t, 'same');
    const before = await timeline();
    for (const version of ['2', '2', '1', '2', '1']) {
      server.version = version;
      t.ok((await call('a')).result);
    }
    await eventually('no reading is left to make', isIdle);
    t.equal(readings(), 1);
    t.same(await timeline(), before);
  },
);

t.test(
  'a call goes on waiting when the reading reaches an instance of the old version',
  async (t) => {
    const { server, call, readings } = await published(t, 'rolling', {}, { timeoutSeconds: 3 });
    const deploys = [
      ['2', AFTER],
      ['1', BEFORE],
      ['2', AFTER],
    ];
    server.intercept = ({ method }) => {
      if (method === 'initialize' && deploys[0]) [server.version, server.tools] = deploys.shift();
    };
    t.equal((await call('a')).error.code, -32602);
    t.same([readings(), server.received('tools/call')], [2, []]);
  },
);

t.test('a call is refused when the reading does not come in time', async (t) => {
  const { server, call } = await published(t, 'late');
  t.capture(ledger.core.services.readingRequests, 'claim', async () => []);
  server.version = '2';
  t.match((await call('a')).error, { code: -32010, data: { reason: 'version_unread' } });
  t.same(server.received('tools/call'), []);
});

t.test('a request for a server that may no longer be read makes no reading', async (t) => {
  const { id, readings, isIdle } = await published(t, 'lapsed');
  await ledger.api('PATCH', '/servers/lapsed', { driftWatch: false });
  await requests.askForVersion(id, 'another');
  await eventually('the request is dropped', isIdle);
  t.same([readings(), (await requests.stateOf(id)).serverInfos], [0, []]);
});

t.test('a call is refused while a new version cannot be read', async (t) => {
  const { id, server, call } = await published(t, 'broken');
  server.version = '2';
  server.intercept = (request) => request.method === 'tools/list' && request.fail(-32603, 'Broken');
  t.match((await call('a')).error, { code: -32010, data: { reason: 'version_unread' } });
  t.same(server.received('tools/call'), []);
  server.intercept = undefined;
  await endPause(id);
  t.ok((await call('a')).result);
});

t.test(
  'a new version whose approved tools were all seen is served, though a list fails',
  async (t) => {
    const { server, call } = await published(t, 'partly');
    Object.assign(server, { version: '2', tools: AFTER });
    server.intercept = (request) =>
      request.method === 'prompts/list' && request.fail(-32603, 'Broken');
    t.equal((await call('a')).error.code, -32602);
    t.ok((await call('b')).result);
  },
);

t.test('calls stop waiting for a serverInfo that only they are given', async (t) => {
  const { server, call } = await published(t, 'canary');
  let isCanary = false;
  server.intercept = ({ headers }) => {
    const token = headers.authorization?.split('.')[1] ?? 'e30';
    isCanary = JSON.parse(Buffer.from(token, 'base64url').toString()).tool === 'canary__a';
  };
  Object.defineProperty(server, 'version', { get: () => (isCanary ? 'canary' : '1') });
  let answer;
  void call('a').then((given) => (answer = given));
  await eventually('the canary is answered', async () => (await call('b')).result && answer, 30);
  t.ok(answer.result);
});

t.test('calls stop waiting for a server whose serverInfo differs every time', async (t) => {
  const { server, call, readings } = await published(t, 'restless', {}, { timeoutSeconds: 3 });
  Object.defineProperty(server, 'version', { get: randomUUID });
  t.ok((await call('a')).result, "the wait does not use up the server's timeout");
  t.equal(readings(), 2);
  // A call that waited for a further reading would now be refused.
  server.intercept = (request) => request.method === 'tools/list' && request.fail(-32603, 'Broken');
  for (let made = 0; made < 5; made++) t.ok((await call('a')).result);
});

t.test('a server of which no reading has a serverInfo is read, and no call fails', async (t) => {
  const { id, server, call, withdrawn } = await published(t, 'upgraded');
  await sql`delete from server_watch where server_id = ${id}`;
  server.tools = AFTER;
  const answered = call('b');
  server.intercept = async ({ method }) => {
    if (method === 'tools/list') await answered;
  };
  t.ok((await answered).result);
  await withdrawn();
  await eventually('its version is known', async () => (await requests.stateOf(id)).serverInfos[0]);
});

t.test('a new version in a 2026-07-28 result has the server read', async (t) => {
  const { server, call, withdrawn } = await published(t, 'modern', { revision: MODERN });
  Object.assign(server, { version: '2', tools: AFTER });
  t.ok((await call('b')).result);
  await withdrawn();
});

for (const [revision, list, comesLast] of [
  [LEGACY, 'tools', false],
  [MODERN, 'prompts', false],
  [LEGACY, 'resources', true],
]) {
  t.test(
    `${list}/list_changed has a ${revision} server read (after the result: ${comesLast})`,
    async (t) => {
      const { server, call, withdrawn, timeline } = await published(t, `told-${list}`, {
        revision,
      });
      server.tools = AFTER;
      server.intercept = (request, response) => {
        if (request.method !== 'tools/call') return false;
        const messages = [
          listChanged(list),
          { jsonrpc: '2.0', id: request.id, result: { content: [] } },
        ];
        for (const message of comesLast ? messages.toReversed() : messages) request.send(message);
        return response.end();
      };
      t.ok((await call('b')).result);
      await withdrawn();
      const { why } = await eventually('the refresh is complete', async () =>
        (await timeline()).find(({ actor, times }) => actor === 'system' && times === 1),
      );
      t.equal(why, 'The server said that a list had changed');
    },
  );
}

t.test('a server without drift watch is never read for a sign', async (t) => {
  const { server, call, readings, isIdle } = await published(
    t,
    'unwatched',
    {},
    { driftWatch: false },
  );
  server.version = '2';
  server.intercept = (request) => {
    if (request.method === 'tools/call') request.send(listChanged('tools'));
  };
  for (const name of ['a', 'b']) t.ok((await call(name)).result);
  t.same([readings(), await isIdle()], [0, true]);
});

t.test('a notice that comes during a reading is deferred for five seconds, not lost', async (t) => {
  const { id, server, readings, withdrawn } = await published(t, 'deferred');
  server.intercept = async ({ method }) => {
    if (method === 'prompts/list' && readings() === 1) {
      server.tools = AFTER;
      for (let sent = 0; sent < 3; sent++) await requests.askAfterListChanged(id);
    }
  };
  const [{ asked }] = await sql`select now() as asked`;
  await requests.askAfterListChanged(id);
  await withdrawn();
  const [{ done }] = await sql`select now() as done`;
  t.ok(done - asked >= 5000);
  await eventually('every notice is answered', async () => (await rowOf(id)).notices === 0);
  t.equal(readings(), 2);
});

t.test(
  'versions stay recent until one has been read alone for an hour, and are bounded',
  async (t) => {
    const known = async () => (await requests.stateOf('aging')).serverInfos;
    const age = () =>
      sql`update server_watch set changed_at = now() - interval '61 minutes' where server_id = 'aging'`;
    await requests.remember('aging', '1');
    await age();
    for (const version of ['2', '1', '2', '2']) await requests.remember('aging', version);
    t.same(await known(), ['2', '1']);
    await age();
    await requests.remember('aging', '2');
    t.same(await known(), ['2']);
    for (let version = 3; version < 30; version++) await requests.remember('aging', `${version}`);
    t.equal((await known()).length, 16);
  },
);
