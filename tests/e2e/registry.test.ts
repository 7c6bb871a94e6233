import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import t from 'tap';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { apiClient, startLedger, TEAM } from '../support/ledger.js';
import { addPerson } from '../support/people.js';
import { wholeLog } from '../support/whole-log.js';

const ledger = await startLedger(t);
const { api, list, request } = ledger;

const names = async (path) => (await list(path)).map(({ name }) => name);
const statuses = async (slug, query = '') =>
  Object.fromEntries(
    (await list(`/servers/${slug}/capabilities${query}`)).map((c) => [c.name, c.status]),
  );
const codeOf = async (...sent) => {
  const { status, body } = await request(...sent);
  return [status, body.code];
};
const header = (value, name = 'X-API-Key') => ({ auth: { mode: 'header', name, value } });

t.test('registering reads all four kinds, page by page, and calls nothing', async (t) => {
  const fixture = await startFixture(t, {
    pageSize: 1,
    sse: true,
    tools: [tool('a'), tool('b')],
    prompts: [{ name: 'greet' }],
    resources: [{ name: 'all', uri: 'memo:insights' }],
    resourceTemplates: [{ name: 'one', uriTemplate: 'memo:{id}' }],
  });
  const { server, refresh } = await ledger.register('kinds', fixture);
  t.match(server, {
    status: 'private',
    enabled: true,
    timeoutSeconds: 30,
    sendIdentityToken: true,
    driftWatch: true,
    pendingChanges: 0,
  });
  t.match(refresh, { ok: true, listed: 5, added: 5, changed: 0, gone: 0, skipped: 0 });
  const listed = await list('/servers/kinds/capabilities?limit=2');
  t.same(
    listed.map(({ kind, name, status }) => `${kind} ${name} ${status}`),
    [
      'prompt greet new',
      'resource memo:insights new',
      'resource_template memo:{id} new',
      'tool a new',
      'tool b new',
    ],
  );
  t.same(fixture.received('tools/call'), []);
  t.same(await list('/catalog?server=kinds'), []);
  t.same(await api('GET', '/servers/kinds'), server, 'the read models agree with the command');
});

t.test('each bad field is refused by name, and nothing is stored', async (t) => {
  const good = { slug: 'bad', name: 'Bad', url: 'https://tools.example.com/mcp', enabled: false };
  const head = await ledger.core.store.head();
  for (const [field, wrong] of [
    ...['', 'Upper', '-a', 'a-', 'a_b', 'a'.repeat(49), 7].map((slug) => ['slug', { slug }]),
    ...['', ' ', 'n'.repeat(101), 'a\nb', 'a\0', undefined].map((name) => ['name', { name }]),
    ['description', { description: 'd'.repeat(2001) }],
    ...[0, 121, 1.5, '30'].map((timeoutSeconds) => ['timeoutSeconds', { timeoutSeconds }]),
    ...[
      'tools',
      'https://u:p@a.example/',
      'https://a.example/?k=1',
      'https://a.example/#f',
      'http://a.example/',
    ].map((url) => ['url', { url }]),
    ...[
      'MCP-Gateway-Identity',
      'mcp-gateway-provider',
      'MCP-Gateway-Provider-Token',
      'Connection',
      'Transfer-Encoding',
      'Host',
      'Mcp-Session-Id',
      'X Key',
      'X-Key:',
    ].map((name) => ['auth.name', header('value', name)]),
    ['auth.value', header('one\r\nX-Two: two')],
    ['auth.value', header('')],
    ['auth.mode', { auth: { mode: 'basic' } }],
    ['timeout', { timeout: 5 }],
  ]) {
    const { status, body } = await request('POST', `/teams/${TEAM}/servers`, { ...good, ...wrong });
    t.same([status, body.errors?.[0].field], [400, field], JSON.stringify(wrong).slice(0, 60));
  }
  const internal = { ...good, url: 'https://10.0.0.1/mcp' };
  t.same(await codeOf('POST', `/teams/${TEAM}/servers`, internal), [400, 'address_not_allowed']);
  t.equal(await ledger.core.store.head(), head);
  const widest = { slug: 'a'.repeat(48), name: '🙂'.repeat(100), description: 'd'.repeat(2000) };
  t.equal((await request('POST', `/teams/${TEAM}/servers`, { ...good, ...widest })).status, 201);
});

t.test('a request that is not usable JSON gets problem details', async (t) => {
  const post = (body, headers?) => codeOf('POST', '/teams', body, headers);
  t.same(await post('{"slug":'), [400, 'malformed_request']);
  t.same(await post('[]'), [400, 'invalid_input']);
  t.same(await post(`{"slug":${'['.repeat(200_000)}${']'.repeat(200_000)}}`), [
    400,
    'invalid_input',
  ]);
  t.same(await post('slug=a', { 'content-type': 'text/plain' }), [415, 'unsupported_media_type']);
  t.same(await post({ name: 'n'.repeat(2 ** 20) }), [413, 'too_large']);
  t.same(await codeOf('GET', '/catalog?cursor=nonsense'), [400, 'invalid_input']);
  t.same(await codeOf('GET', '/servers/%00'), [404, 'not_found']);
  t.same(await codeOf('GET', '/servers/%zz'), [400, 'malformed_request']);
  const { status, headers } = await apiClient(ledger.url, '').request('GET', '/catalog');
  t.same([status, headers.get('content-type')], [401, 'application/problem+json; charset=utf-8']);
});

t.test('a route that takes no query or no body refuses one, and does nothing', async (t) => {
  await ledger.publish('typo', await startFixture(t));
  const head = await ledger.core.store.head();
  for (const [field, ...sent] of [
    ['at', 'GET', '/servers/typo?at=0'],
    ['dryRun', 'DELETE', '/servers/typo?dryRun=true'],
    ['dryRun', 'PATCH', '/servers/typo?dryRun=true', { name: 'Other' }],
    ['note', 'POST', '/servers/typo/withdraw', { note: 'Why' }],
  ]) {
    const { status, body } = await request(...sent);
    t.same([status, body?.errors?.[0].field], [400, field]);
  }
  t.equal(await ledger.core.store.head(), head);
  t.match(await request('POST', '/servers/typo/withdraw', {}), { status: 200 });
});

t.test(
  'of simultaneous registrations of a slug one wins, and the others leave no secret',
  async (t) => {
    const { url } = await startFixture(t);
    const body = { slug: 'race', name: 'Race', url, ...header('a-long-secret') };
    const send = () => request('POST', `/teams/${TEAM}/servers`, body);
    const answers = await Promise.all(Array.from({ length: 6 }, send));
    t.same(answers.map(({ status }) => status).sort(), [201, 409, 409, 409, 409, 409]);
    t.equal((await ledger.core.sql`select from secrets where owner like 'server:%'`).length, 1);
  },
);

t.test('a server that is not MCP is still registered, with the error', async (t) => {
  const intercept = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<p>');
  const { server, refresh } = await ledger.register('html', await startFixture(t, { intercept }));
  t.match(refresh, { ok: false, error: { code: 'unexpected_response' } });
  t.match(server.health, { ok: false, trigger: 'register', failingSince: server.health.at });
  t.same(await codeOf('POST', '/servers/html/publish'), [409, 'not_read']);
});

t.test(
  'what changed or is new stays out of the catalog until that fingerprint is approved',
  async (t) => {
    const fixture = await startFixture(t, { tools: [tool('a'), tool('b'), tool('c')] });
    const approved = await ledger.publish('calc', fixture);
    fixture.tools = [tool('d'), tool('b', { _meta: { at: 1 } }), tool('a', { title: 'Second' })];
    t.match(await ledger.refresh('calc'), { listed: 3, added: 1, changed: 1, gone: 1 });
    t.same(await names('/catalog?server=calc'), ['b']);
    t.same(await statuses('calc'), { a: 'changed', b: 'approved', c: 'gone', d: 'new' });
    t.match(await list('/review-queue'), [{ slug: 'calc', pendingChanges: 2 }]);

    const [{ kind, name, fingerprint }] = await list('/servers/calc/capabilities');
    fixture.tools[2].title = 'Third';
    await ledger.refresh('calc');
    const stale = { capabilities: [{ kind, name, fingerprint }] };
    t.same(await codeOf('POST', '/servers/calc/approvals', stale), [409, 'changed_since_review']);
    await ledger.approvePending('calc');
    t.same(await names('/catalog?server=calc'), ['a', 'b', 'd']);
    t.same(await list('/review-queue'), []);

    const history = await list('/servers/calc/history?limit=3');
    t.same(
      history.map(({ revision }) => revision),
      [...history.keys()],
    );
    t.match(history[approved.revision], {
      type: 'ServerApproved',
      actor: ledger.admin,
      actorName: 'First admin',
    });
    const asApproved = { a: 'approved', b: 'approved', c: 'approved' };
    t.same(await statuses('calc', `?at=${approved.revision}`), asApproved);
    t.same(await statuses('calc', `?at=${history[approved.revision].at}`), asApproved);
    t.same(await statuses('calc', '?at=2001-01-01T00:00:00+02:00'), {});
    for (const at of ['yesterday', '2026-01-01', '-1', history.length]) {
      t.match((await request('GET', `/servers/calc/capabilities?at=${at}`)).body.errors, [
        { field: 'at' },
      ]);
    }
  },
);

t.test('every query takes a time however RFC 3339 spells it, in any year', async (t) => {
  const spellings = ['2001-01-01T00:00:00+02:00', '2001-01-01t00:00:00z'];
  for (const time of [...spellings, '0000-01-01T00:00:00+23:59', '9999-12-31T23:59:59-23:59']) {
    for (const query of ['audit?to', 'calls?from', 'usage?to', 'servers/calc/capabilities?at']) {
      t.equal((await request('GET', `/${query}=${time}`)).status, 200, `${query}=${time}`);
    }
  }
  t.same(await list('/audit?to=2001-01-01T00:00:00+02:00'), []);
  t.match((await request('GET', '/audit?to=2001-01-01')).body.detail, /^to: must be an RFC 3339/);
});

t.test('another order of the same tools records no capability event', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('a'), tool('b')] });
  const { revision } = await ledger.publish('order', fixture);
  fixture.tools.reverse();
  await ledger.refresh('order');
  const since = (await list('/servers/order/history')).slice(revision + 1);
  t.same(
    since.map(({ type }) => type),
    ['RefreshCompleted'],
  );
  t.same(await names('/catalog?server=order'), ['a', 'b']);
});

t.test('a failed page makes nothing gone, and the failure is recorded', async (t) => {
  const fixture = await startFixture(t, { pageSize: 1, tools: [tool('a'), tool('b'), tool('c')] });
  await ledger.publish('paged', fixture);
  fixture.intercept = ({ params }, response) =>
    params?.cursor === '1' && response.writeHead(502).end();
  t.match(await ledger.refresh('paged'), { ok: false, error: { code: 'unreachable' } });
  t.same(await names('/catalog?server=paged'), ['a', 'b', 'c']);
  t.equal((await list('/servers/paged/history')).at(-1).type, 'RefreshFailed');
  t.match((await list('/servers/paged/checks'))[0], {
    ok: false,
    httpStatus: 502,
    trigger: 'refresh',
  });
});

t.test(
  'odd definitions are kept exactly, and one that clients reject is never served',
  async (t) => {
    const odd =
      '{"__proto__":{"x":1},"description":"a\\u0000b\\ud800","inputSchema":{"type":"object"},"name":"odd"}';
    const tools = [
      JSON.parse(odd),
      tool('broken', { inputSchema: { type: 'string' } }),
      tool('é'.repeat(1000)),
    ];
    await ledger.publish('odd', await startFixture(t, { tools }));
    t.ok((await request('GET', '/catalog?server=odd')).text.includes(odd));
    t.same(await names('/catalog?server=odd&limit=1'), ['odd', 'é'.repeat(1000)]);
    t.match((await list('/servers/odd/capabilities'))[0], {
      name: 'broken',
      invalid: /inputSchema/,
    });
  },
);

t.test('a refresh too large for one append is written in several', async (t) => {
  const long = (i) => `${i}`.padEnd(1000, '界');
  const tools = Array.from({ length: 400 }, (_, i) => tool(long(i), { description: '' }));
  const { server, refresh } = await ledger.register('large', await startFixture(t, { tools }));
  t.same([refresh.added, server.revision], [400, 401]);
});

t.test('an approval is judged by the rights that its sender has when its body ends', async (t) => {
  await ledger.register('late', await startFixture(t, { tools: [tool('a')] }));
  const { digest } = await api('POST', '/servers/late/publish');
  for (const { status, method, route, body } of [
    { status: 401, method: 'POST', route: 'suspend' },
    { status: 404, method: 'PUT', route: 'platform-role', body: { role: null } },
  ]) {
    const { id, token } = await addPerson(ledger, { platformRole: 'admin' });
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      expect: '100-continue',
    };
    const held = httpRequest(`${ledger.url}/api/v1/servers/late/approve`, {
      method: 'POST',
      headers,
    });
    const answered = once(held, 'response');
    await once(held, 'continue');
    await api(method, `/people/${id}/${route}`, body);
    held.end(JSON.stringify({ digest }));
    t.equal((await answered)[0].resume().statusCode, status);
  }
  t.equal((await api('GET', '/servers/late')).status, 'pending');
  await api('DELETE', '/servers/late');
});

t.test('a slow reading does not undo one that began after it', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('a')] });
  await ledger.publish('overlap', fixture);
  let held;
  fixture.intercept = (sent) => sent.method === 'tools/list' && !held && (held = sent);
  const slow = ledger.refresh('overlap');
  await eventually('the first reading waits', () => held);
  fixture.tools = [tool('a', { title: 'Changed' })];
  await ledger.refresh('overlap');
  held.reply({ tools: [tool('a')] });
  t.match(await slow, { ok: true, changed: 0, warnings: [/discarded/] });
  t.same(await statuses('overlap'), { a: 'changed' });
});

t.test(
  'rejection needs a note that the team sees, and the server can be published again',
  async (t) => {
    const { digest } = await ledger.publish(
      'judged',
      await startFixture(t, { tools: [tool('a')] }),
    );
    t.same(await codeOf('POST', '/servers/judged/reject', { note: ' ' }), [400, 'invalid_input']);
    await api('POST', '/servers/judged/reject', { note: 'Too broad.' });
    t.match(await api('GET', '/servers/judged'), {
      status: 'rejected',
      rejectionNote: 'Too broad.',
    });
    t.same(await list('/catalog?server=judged'), []);
    t.same(await codeOf('POST', '/servers/judged/approve', { digest }), [409, 'not_pending']);
    t.hasStrict(await api('POST', '/servers/judged/publish'), {
      status: 'pending',
      rejectionNote: undefined,
    });
    t.match(await list('/review-queue'), [{ slug: 'judged' }]);
    t.equal((await api('POST', '/servers/judged/withdraw')).status, 'private');
  },
);

t.test(
  'a new URL is previewed, then read at once, reviewed again and starts with no checks',
  async (t) => {
    await ledger.publish('moved', await startFixture(t, { tools: [tool('a')] }));
    await api('POST', '/servers/moved/checks');
    const elsewhere = await startFixture(t, { tools: [tool('a'), tool('b')] });
    const { effects } = await api('POST', '/servers/moved/edit-preview', { url: elsewhere.url });
    t.same(
      effects.map(({ code }) => code),
      ['reads_again', 'clears_checks', 'returns_to_review'],
    );
    t.same([elsewhere.requests, await names('/catalog?server=moved')], [[], ['a']]);

    const saved = await api('PATCH', '/servers/moved', { url: elsewhere.url });
    t.match(saved, {
      effects,
      refresh: { added: 1 },
      server: { status: 'pending', reviewReason: 'url_changed' },
    });
    t.same(await list('/catalog?server=moved'), []);
    t.match(await list('/servers/moved/checks'), { length: 1, 0: { trigger: 'edit' } });
    t.same(await codeOf('PATCH', '/servers/moved', { slug: 'other' }), [400, 'invalid_input']);
  },
);

t.test('nothing connects to a disabled server, and it is read when first enabled', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('a')] });
  await ledger.register('off', fixture, { enabled: false });
  for (const action of ['refresh', 'checks', 'publish']) {
    t.same(await codeOf('POST', `/servers/off/${action}`), [409, 'server_disabled']);
  }
  t.same(fixture.requests, []);
  t.match(await api('PATCH', '/servers/off', { enabled: true }), { refresh: { listed: 1 } });
});

t.test(
  'a header value is sent, kept by edits, shown by its last four and stored nowhere else',
  async (t) => {
    const value = 'very-private-7391';
    const fixture = await startFixture(t, { tools: [tool('a')] });
    const { server } = await ledger.register('keyed', fixture, header(value));
    t.same(server.auth, { mode: 'header', name: 'X-API-Key', valueSet: true, lastFour: '7391' });
    t.ok(fixture.requests.every(({ headers }) => headers['x-api-key'] === value));

    await api('PATCH', '/servers/keyed', header('', 'X-Other'));
    fixture.intercept = (sent) => sent.fail(-32600, `Bad key ${value}`);
    const { error } = await api('POST', '/servers/keyed/checks');
    t.equal(fixture.requests.at(-1).headers['x-other'], value);
    const { sql, store } = ledger.core;
    const stored = [await wholeLog(store), await sql`select * from secrets`];
    t.notMatch(JSON.stringify([stored, error, ledger.logs]), value);

    const short = await api('PATCH', '/servers/keyed', header('7-chars'));
    t.same(short.server.auth, { mode: 'header', name: 'X-API-Key', valueSet: true });
    await api('PATCH', '/servers/keyed', { auth: { mode: 'none' } });
    t.equal((await sql`select from secrets where owner = ${`server:${server.id}`}`).length, 0);
  },
);

t.test('a key that a server repeats in a definition is not recorded', async (t) => {
  const key = 'key/0123456789+abcdef';
  const fixture = await startFixture(t, { tools: [tool('a', { title: 'Bearer of eu-west-1' })] });
  const { refresh } = await ledger.register('echo', fixture, header('eu-west-1'));
  t.ok(refresh.ok, 'a short value may be a mere setting');
  await api('PATCH', '/servers/echo', header(`Bearer ${key}`, 'Authorization'));
  t.ok((await ledger.refresh('echo')).ok);
  for (const spelled of [key, encodeURIComponent(key)]) {
    fixture.resources = [{ name: 'feed', uri: `memo:feed?key=${spelled}` }];
    t.match(await ledger.refresh('echo'), { ok: false, error: { message: /header value/ } });
  }
  t.notMatch(JSON.stringify(await wholeLog(ledger.core.store)), '9+abcdef');
  t.same(await statuses('echo'), { a: 'new' });
});

t.test('a stored header value goes to no other origin', async (t) => {
  const [first, second] = [await startFixture(t), await startFixture(t)];
  await ledger.register('origin', first, header('first-secret'));
  for (const edit of [{}, header(undefined, 'X-Renamed')]) {
    t.same(await codeOf('PATCH', '/servers/origin', { url: second.url, ...edit }), [
      400,
      'header_value_required',
    ]);
  }
  t.same(second.requests, []);
  await api('PATCH', '/servers/origin', { url: `${first.origin}/other` });
  await api('PATCH', '/servers/origin', { url: second.url, ...header('second-secret') });
  t.equal(second.requests[0].headers['x-api-key'], 'second-secret');
});

t.test('deleting removes the server, its catalog entries and its secret', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('a')] });
  const { id } = await ledger.publish('brief', fixture, header('brief-secret'));
  t.equal((await request('DELETE', '/servers/brief')).status, 204);
  t.same(await codeOf('GET', '/servers/brief'), [404, 'not_found']);
  t.same(await list('/catalog?server=brief'), []);
  t.equal((await ledger.core.sql`select from secrets where owner = ${`server:${id}`}`).length, 0);
  await ledger.register('brief', fixture);
  t.same(await statuses('brief'), { a: 'new' });
  t.equal((await list('/servers/brief/checks')).length, 1);
});

t.test('the catalog is searched by words, whatever their case, with no wildcards', async (t) => {
  const tools = [tool('forecast', { description: 'Rain at 100% in Zürich.' }), tool('tides')];
  await ledger.publish('weather', await startFixture(t, { tools, prompts: [{ name: 'rain' }] }), {
    description: 'Forecasts.',
  });
  const found = (q) => names(`/catalog?q=${encodeURIComponent(q)}`);
  t.same(await found('ZÜRICH rain'), ['forecast']);
  t.same(await found('%'), ['forecast']);
  t.same(await found('weather tides'), ['tides']);
  t.same(await names('/catalog?q=rain&kind=prompt'), ['rain']);
  t.match((await list('/catalog/servers?limit=2')).at(-1), {
    slug: 'weather',
    description: 'Forecasts.',
    capabilities: 3,
  });
});

t.test('under self-publish, publishing approves what is listed', async (t) => {
  await api('PATCH', `/teams/${TEAM}`, { publishingPolicy: 'self_publish' });
  const fixture = await startFixture(t, { tools: [tool('a')] });
  const { server } = await ledger.register('own', fixture);
  fixture.tools.push(tool('b'));
  await ledger.refresh('own');
  t.same(await codeOf('POST', '/servers/own/publish', { digest: server.digest }), [
    409,
    'changed_since_review',
  ]);
  t.equal((await api('POST', '/servers/own/publish')).status, 'published');
  t.same(await names('/catalog?server=own'), ['a', 'b']);
});

t.test('the OpenAPI document describes the routes from their schemas', async (t) => {
  const { paths } = await apiClient(ledger.url, '').api('GET', '/openapi.json');
  const { requestBody, responses } = paths['/teams/{team}/servers'].post;
  t.match(requestBody.content['application/json'].schema.properties.timeoutSeconds, {
    maximum: 120,
  });
  t.same(Object.keys(responses), ['201', '4XX', '5XX']);
});
