import t from 'tap';
import { PAGE_LIMITS } from '../../../interfaces/gateway/pages.js';
import { MODERN, startFixture, tool } from '../../support/fixture-server.js';
import { startRig } from '../../support/gateway-rig.js';

const rig = await startRig(t);
const sent = (server, method = 'tools/call') => server.received(method).at(-1);
const replying = (result) => (request) =>
  /^(tools\/call|prompts\/get|resources\/read)$/.test(request.method) && request.reply(result);

t.test('all four kinds are renamed, and lists never reach the server', async (t) => {
  const { server, client } = await rig.expose('status', {
    tools: [tool('check_outage')],
    prompts: [{ name: 'greet' }],
    resources: [
      { name: 'all', uri: 'status://services' },
      { name: 'memo', uri: 'memo:insights' },
    ],
    resourceTemplates: [{ name: 'one', uriTemplate: 'status://service/{id}' }],
  });
  t.same((await client.rpc('tools/list')).result, {
    tools: [{ ...tool('check_outage'), name: 'status__check_outage' }],
  });
  t.same((await client.rpc('prompts/list')).result, { prompts: [{ name: 'status__greet' }] });
  t.same((await client.rpc('resources/list')).result.resources, [
    { name: 'memo', uri: 'omp://status/memo:insights' },
    { name: 'all', uri: 'omp://status/status://services' },
  ]);
  t.same((await client.rpc('resources/templates/list')).result.resourceTemplates, [
    { name: 'one', uriTemplate: 'omp://status/status://service/{id}' },
  ]);
  t.same(server.requests, []);

  await client.rpc('prompts/get', { name: 'status__greet', arguments: { who: 'all' } });
  t.same(sent(server, 'prompts/get').params, { name: 'greet', arguments: { who: 'all' } });
  for (const own of ['status://services', 'memo:insights', 'status://service/42']) {
    const { result } = await client.read(`omp://status/${own}`);
    t.same(result.contents, [{ uri: `omp://status/${own}`, text: `contents of ${own}` }]);
  }
});

t.test('a 48-character slug and a 30-character tool give a stable name of 64', async (t) => {
  const [slug, own] = ['s'.repeat(48), 'summarise_the_quarterly_report'];
  const { server, client } = await rig.expose(slug, { tools: [tool(own), tool(`${own}s`)] });
  const names = await client.toolNames();
  t.same(
    names.map((name) => name.length),
    [64, 64],
  );
  for (const name of [...names, `${slug}__${own}`]) await client.call(name);
  const reached = server.received('tools/call').map(({ params }) => params.name);
  t.same(reached.sort(), [own, own, `${own}s`]);

  server.tools = [tool('another'), tool(own, { description: 'Reworded.' })];
  rig.serve(slug, server);
  t.ok(names.includes((await client.toolNames())[1]));
});

t.test('names are split at the first separator and otherwise left alone', async (t) => {
  const own = ['_hidden', 'b__search', 'read.file', 'read_file'];
  const { server, client } = await rig.expose('a', { tools: own.map((name) => tool(name)) });
  t.same(await client.toolNames(), ['a___hidden', 'a__b__search', 'a__read.file', 'a__read_file']);
  for (const name of own) {
    await client.call(`a__${name}`);
    t.equal(sent(server).params.name, name);
  }
});

t.test(
  'unknown, withdrawn and unselected tools are refused alike, unseen by the server',
  async (t) => {
    const tools = ['kept', 'changed', 'other'].map((name) => tool(name));
    const server = await startFixture(t, { tools });
    rig.serve('pick', server);
    const capabilities = ['kept', 'changed'].map((name) => ({ kind: 'tool', name }));
    const client = rig.gateway('pick', [{ slug: 'pick', capabilities }]);
    t.same(await client.toolNames(), ['pick__changed', 'pick__kept']);

    rig.serve('pick', server, { unapproved: ['changed'] });
    t.same(await client.toolNames(), ['pick__kept']);
    for (const name of ['pick__changed', 'pick__other', 'pick__none', 'a__read_file', 'kept']) {
      t.same((await client.call(name)).error, { code: -32602, message: `Unknown tool: ${name}` });
    }
    t.equal((await client.rpc('prompts/get', { name: 'pick__kept' })).error.code, -32602);
    t.same(server.requests, []);
  },
);

t.test(
  "a team's gateway serves its own servers as last read, and others' as approved",
  async (t) => {
    const server = await startFixture(t, { tools: [tool('approved'), tool('draft')] });
    rig.serve('ours', server, { unapproved: ['draft'] });
    rig.serve('theirs', server, { unapproved: ['draft'], team: 'red' });
    const client = rig.gateway('team', ['theirs', 'ours'], { team: 'blue' });
    t.same(await client.toolNames(), ['ours__approved', 'ours__draft', 'theirs__approved']);
    t.ok((await client.call('ours__draft')).result);
    t.equal((await client.call('theirs__draft')).error.code, -32602);
  },
);

t.test('a slug that is registered again inherits no selection', async (t) => {
  const { server } = await rig.expose('reused', { tools: [tool('a')] });
  const client = rig.gateway('earlier', [{ slug: 'reused', serverId: 'deleted' }]);
  t.same(await client.toolNames(), []);
  t.equal((await client.call('reused__a')).error.code, -32602);
  t.same(server.requests, []);
});

t.test('a template reads no resource that the gateway does not serve by name', async (t) => {
  const uris = ['doc://draft', 'doc://unselected', 'doc://served'];
  const server = await startFixture(t, {
    resources: uris.map((uri) => ({ name: uri, uri })),
    resourceTemplates: [{ name: 'any', uriTemplate: '{+uri}' }],
  });
  const withheld = [
    { kind: 'resource', name: 'doc://gone' },
    { kind: 'tool', name: 'doc://other' },
  ];
  rig.serve('side', server, { unapproved: ['doc://draft'], withheld });
  const capabilities = [
    { kind: 'resource_template', name: '{+uri}' },
    ...['doc://draft', 'doc://served'].map((name) => ({ kind: 'resource', name })),
  ];
  async function readable(client) {
    server.requests.length = 0;
    for (const uri of [...uris, 'doc://gone', 'DOC://dr%61ft/', 'doc://other']) {
      await client.read(`omp://side/${uri}`);
    }
    return server.received('resources/read').map(({ params }) => params.uri);
  }
  t.same(await readable(rig.gateway('side', [{ slug: 'side', capabilities }])), [
    'doc://served',
    'doc://other',
  ]);
  t.same(await readable(rig.gateway('side-own', ['side'], { team: 'blue' })), [
    ...uris,
    'DOC://dr%61ft/',
    'doc://other',
  ]);
});

t.test('a missing resource is reported as the revision says', async (t) => {
  const { server, client } = await rig.expose('files', {
    resourceTemplates: [{ name: 'public', uriTemplate: 'file:///public/{+path}' }],
    intercept: (request) => request.params?.uri?.endsWith('gone') && request.fail(-32002, 'Gone'),
  });
  const modern = client.with({ modern: true });
  for (const own of ['file:///private/a', 'file:///public/../a', 'file:///public/%2e%2E/a']) {
    const uri = `omp://files/${own}`;
    t.match((await client.read(uri)).error, { code: -32002, data: { uri } });
    t.equal((await modern.read(uri)).error.code, -32602);
  }
  t.same(server.requests, []);
  t.equal((await client.read('omp://files/file:///public/gone')).error.code, -32002);
  t.same((await modern.read('omp://files/file:///public/gone')).error, {
    code: -32602,
    message: 'Gone',
  });
});

t.test(
  'links and embedded resources are rewritten, and nothing else that looks like one',
  async (t) => {
    const blocks = (prefix) => [
      { type: 'resource_link', name: 'a', uri: `${prefix}doc://a` },
      { type: 'resource', resource: { uri: `${prefix}doc://b`, text: 'see doc://a' } },
      { type: 'text', text: '{"uri":"doc://a"}', uri: 'doc://c' },
    ];
    const asMessages = (content) => content.map((block) => ({ role: 'user', content: block }));
    const structuredContent = { type: 'resource_link', uri: 'doc://a' };
    const { server, client } = await rig.expose('links', {
      tools: [tool('a')],
      prompts: [{ name: 'p' }],
      intercept: replying({ content: blocks(''), structuredContent }),
    });
    t.same((await client.call('links__a')).result, {
      content: blocks('omp://links/'),
      structuredContent,
    });
    server.intercept = replying({ messages: asMessages(blocks('')) });
    t.same((await client.rpc('prompts/get', { name: 'links__p' })).result, {
      messages: asMessages(blocks('omp://links/')),
    });
  },
);

t.test("the server's name is removed from results, and other metadata passes", async (t) => {
  const serverInfo = { 'io.modelcontextprotocol/serverInfo': { name: 'inner', version: '1' } };
  const { server, client } = await rig.expose('meta', {
    tools: [tool('a')],
    intercept: replying({ content: [], _meta: { ...serverInfo, kept: 1 } }),
  });
  t.same((await client.call('meta__a')).result, { content: [], _meta: { kept: 1 } });
  server.intercept = replying({ content: [], _meta: serverInfo });
  t.same((await client.call('meta__a')).result, { content: [] });
});

t.test('structured output that is not an object reaches only clients of 2026-07-28', async (t) => {
  const schemas = [true, { type: 'array' }, { type: 'object' }];
  const { client } = await rig.expose('shape', {
    tools: schemas.map((outputSchema, index) => tool(`t${index}`, { outputSchema })),
    intercept: replying({ content: [], structuredContent: [1] }),
  });
  const modern = client.with({ modern: true });
  const listed = async (by) =>
    (await by.rpc('tools/list')).result.tools.map((each) => each.outputSchema);
  t.strictSame(await listed(client), [undefined, undefined, { type: 'object' }]);
  t.strictSame(await listed(modern), [undefined, undefined, { type: 'object' }]);
  t.same((await client.call('shape__t1')).result, { content: [] });
  t.same((await modern.call('shape__t1')).result, {
    content: [],
    structuredContent: [1],
    resultType: 'complete',
  });
});

t.test('each era gets its own result fields, and nothing is cached publicly', async (t) => {
  const { client } = await rig.expose('cache', {
    revision: MODERN,
    resources: [{ name: 'r', uri: 'r:1' }],
    intercept: replying({ resultType: 'complete', ttlMs: 500, cacheScope: 'public', contents: [] }),
  });
  const modern = client.with({ modern: true });
  const complete = { resultType: 'complete', cacheScope: 'private' };
  t.same((await client.read('omp://cache/r:1')).result, { contents: [] });
  t.same((await modern.read('omp://cache/r:1')).result, { ...complete, ttlMs: 500, contents: [] });
  t.same((await modern.rpc('tools/list')).result, { ...complete, ttlMs: 0, tools: [] });
});

t.test('a long list is paged in order, and a cursor survives a change', async (t) => {
  const names = Array.from({ length: PAGE_LIMITS.entries + 2 }, (_, n) => `t${10_000 + n}`);
  const server = {
    url: 'https://unused.example',
    tools: names.map((name) => tool(name)).reverse(),
  };
  rig.serve('big', server);
  const client = rig.gateway('big', ['big']);
  const { tools, nextCursor: cursor } = (await client.rpc('tools/list')).result;
  rig.serve('big', server, { unapproved: [names[0]] });
  const rest = (await client.rpc('tools/list', { cursor })).result;
  const listed = [...tools, ...rest.tools].map(({ name }) => name);
  t.equal(listed.join(), names.map((name) => `big__${name}`).join());
  t.equal(rest.nextCursor, undefined);
  t.equal((await client.rpc('prompts/list', { cursor })).error.code, -32602);
  for (const cursor of ['nonsense', 7]) {
    t.equal((await client.rpc('tools/list', { cursor })).error.code, -32602);
  }
});

t.test('nothing was logged as an error', async (t) => t.same(rig.errors, []));
