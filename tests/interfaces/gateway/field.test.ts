// What real servers and clients send, through the request path without a database.
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, createGzip, gzipSync } from 'node:zlib';
import t from 'tap';
import { createBudget } from '../../../application/budget.js';
import { eventually } from '../../support/eventually.js';
import { MODERN, tool } from '../../support/fixture-server.js';
import { startRig } from '../../support/gateway-rig.js';

const MIB = 2 ** 20;
const signs = [];
const budget = createBudget(12 * MIB);
const rig = await startRig(t, {
  budget,
  waitingCalls: { everyMs: 20, afterMs: 300 },
  drift: { of: ({ slug }) => ({ onListChanged: () => signs.push(slug), readingFor() {} }) },
});
const saying = (text) => ({ content: [{ type: 'text', text }] });
const responseTo = ({ id }, text) => JSON.stringify({ jsonrpc: '2.0', id, result: saying(text) });
const onCall = (slug, handle, settings = {}, options = {}) =>
  rig.expose(
    slug,
    {
      tools: [tool('a')],
      intercept: (request, response) =>
        request.method === 'tools/call' && (handle(request, response), true),
      ...options,
    },
    settings,
  );

t.test('a packed answer arrives, within the limit on its unpacked size', async (t) => {
  const packers = { gzip: gzipSync, br: brotliCompressSync };
  const { client } = await onCall('packed', (request, response) => {
    const { encoding, length, cut } = request.params.arguments;
    const body = packers[encoding](responseTo(request, 'x'.repeat(length)));
    response
      .writeHead(200, { 'content-type': 'application/json', 'content-encoding': encoding })
      .end(body.subarray(0, cut));
  });
  const call = (args) => client.call('packed__a', { encoding: 'gzip', length: 5, ...args });
  t.same((await call({ encoding: 'br' })).result, saying('xxxxx'));
  t.equal((await call({ length: 900_000 })).result.content[0].text.length, 900_000);
  t.equal((await call({ length: 30 * MIB })).error.data.reason, 'too_large');
  t.equal((await call({ cut: 20 })).error.data.reason, 'unexpected_response');
});

t.test('a packed event stream is passed on as it comes', async (t) => {
  let finish;
  const { client } = await onCall('stream', (request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'content-encoding': 'gzip' });
    const gzip = createGzip();
    gzip.pipe(response);
    const params = { progressToken: request.params._meta.progressToken, progress: 1 };
    gzip.write(
      `data: ${JSON.stringify({ jsonrpc: '2.0', method: 'notifications/progress', params })}\n\n`,
    );
    gzip.flush();
    finish = () => gzip.end(`data: ${responseTo(request, 'Done')}\n\n`);
  });
  const call = await client.start('tools/call', { name: 'stream__a', _meta: { progressToken: 7 } });
  await eventually('progress has come', () => call.messages.length === 1);
  finish();
  t.same((await call.ended).result, saying('Done'));
});

t.test(
  'a long call goes on while its server shows life, and no longer than it is allowed',
  async (t) => {
    async function working(request, response) {
      const { beats = Infinity, length = 0, thenSilent } = request.params.arguments;
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (let beat = 0; beat < beats && !request.aborted; beat++, await sleep(100)) {
        response.write(`: ${'.'.repeat(length)}\n\n`);
      }
      if (!thenSilent) response.end(`data: ${responseTo(request, 'Done')}\n\n`);
    }
    const long = await onCall('long', working, { timeoutSeconds: 1, maxCallSeconds: 60 });
    const capped = await onCall('capped', working, { timeoutSeconds: 60, maxCallSeconds: 1 });
    const plain = await onCall('plain', working, { timeoutSeconds: 1 });
    const [done, ...cut] = await Promise.all([
      // Together these comments are larger than a message may be.
      long.client.call('long__a', { beats: 22, length: 60_000 }),
      long.client.call('long__a', { beats: 2, thenSilent: true }),
      capped.client.call('capped__a'),
      plain.client.call('plain__a'),
    ]);
    t.same(done.result, saying('Done'));
    for (const { error } of cut)
      t.match(error, { message: /maxCallSeconds/, data: { reason: 'timeout' } });
    await eventually(
      'the server is told',
      () => capped.server.received('notifications/cancelled').length,
    );
  },
);

t.test('a caller who waits gets bytes, whichever form of answer it takes', async (t) => {
  const held = [];
  const { client } = await onCall('slow', (request) => held.push(request));
  const begin = (accept) => client.start('tools/call', { name: 'slow__a' }, { accept });
  const calls = await Promise.all([
    begin('application/json'),
    begin('application/json, text/event-stream'),
  ]);
  await eventually(
    'bytes keep coming',
    () => calls[0].text.startsWith('  ') && calls[1].text.startsWith(':\n\n:\n\n'),
  );
  for (const request of held) request.reply(saying('Done'));
  for (const call of calls) t.same((await call.ended).result, saying('Done'));
});

t.test(
  "only an allowed server's messages may be large, and all give their room back",
  async (t) => {
    const echo = ({ params: { arguments: args }, reply }) =>
      reply(saying('x'.repeat(args.length ?? args.file.length)));
    await onCall('large', echo, { maxMessageBytes: 8 * MIB }, { sse: true });
    const small = await onCall('small', echo);
    const client = rig.gateway('both', ['large', 'small']);
    const file = 'x'.repeat(2 * MIB);
    const answers = await Promise.all(
      [6, 7, 6].map((size) => client.call('large__a', { length: size * MIB })),
    );
    t.same(
      answers.map(({ result }) => result.content[0].text.length / MIB),
      [6, 7, 6],
      'though each is larger than the pool',
    );
    t.equal((await client.call('large__a', { file })).result.content[0].text.length, file.length);
    t.match((await client.call('large__a', { length: 8 * MIB })).error, {
      message: /maxMessageBytes/,
      data: { reason: 'too_large' },
    });
    t.match(await client.call('large__a', { file: file.repeat(4) }), {
      status: 413,
      text: /8 MiB/,
    });
    t.match(await client.call('small__a', { file }), { status: 413, text: /1 MiB/ });
    t.equal((await client.rpc('tools/list', { file })).status, 413);
    t.same(small.server.received('tools/call'), []);
    t.equal((await client.call('small__a', { length: 2 * MIB })).error.data.reason, 'too_large');
    await eventually('no room is held', () =>
      Object.values(budget).every((pool) => pool.levels().held === 0),
    );
  },
);

t.test('completion is forwarded for what is served, in both eras', async (t) => {
  const lists = {
    prompts: [{ name: 'greet' }, { name: 'new' }],
    resourceTemplates: [{ uriTemplate: 'row://{id}', name: 'row' }],
  };
  const intercept = ({ method, params, reply }) =>
    method === 'completion/complete' &&
    params.argument.value &&
    reply({ completion: { values: [JSON.stringify([params.ref, params.context])] } });
  for (const revision of [undefined, MODERN]) {
    const { server, client } = await rig.expose(
      'hints',
      { ...lists, intercept, ...(revision && { revision }) },
      { unapproved: ['new'] },
    );
    const context = { arguments: { a: 'b' } };
    const complete = (ref, value = 'x') =>
      client
        .with({ modern: !revision })
        .rpc('completion/complete', { ref, argument: { name: 'id', value }, context });
    const asked = async (ref) => JSON.parse((await complete(ref)).result.completion.values[0]);
    t.same(await asked({ type: 'ref/prompt', name: 'hints__greet' }), [
      { type: 'ref/prompt', name: 'greet' },
      context,
    ]);
    t.same(await asked({ type: 'ref/resource', uri: 'omp://hints/row://{id}' }), [
      { type: 'ref/resource', uri: 'row://{id}' },
      context,
    ]);
    t.equal((await complete({ type: 'ref/prompt', name: 'hints__new' })).error.code, -32602);
    t.equal((await complete({ type: 'ref/tool', name: 'hints__greet' })).error.code, -32602);
    t.equal(server.received('completion/complete').length, 2);
    const { result } = await complete({ type: 'ref/resource', uri: 'omp://hints/row://{id}' });
    t.notOk('cacheScope' in result || 'ttlMs' in result, "a template's completion is not a read");
    t.same(
      (await complete({ type: 'ref/prompt', name: 'hints__greet' }, '')).result.completion,
      { values: [] },
      'a server without it suggests nothing',
    );
  }
  t.match((await rig.recordsOf('hints'))[0], {
    kind: 'prompt',
    capability: 'greet',
    outcome: 'ok',
    reason: 'completion',
  });
});

t.test(
  'a client of 2025-03-26 may send a batch, whose messages each count and are recorded',
  async (t) => {
    const { client } = await rig.expose('batch', { tools: [tool('a')] });
    const message = (id, method, params?) => ({ jsonrpc: '2.0', id, method, params });
    const send = (batch, revision = '2025-03-26') =>
      client.post(JSON.stringify(batch), { 'mcp-protocol-version': revision });
    const notification = message(undefined, 'notifications/initialized');
    const call = (id, name) => message(id, 'tools/call', { name });
    const [answers] = (
      await send([
        call(1, 'batch__a'),
        notification,
        message('two', 'tools/list'),
        call(3, 'batch__b'),
        4,
      ])
    ).messages;
    t.match(answers, {
      length: 4,
      0: { id: 1, result: saying('called a') },
      1: { id: 'two', result: { tools: [{ name: 'batch__a' }] } },
      2: { id: 3, error: { code: -32602 } },
      3: { id: null, error: { code: -32600 } },
    });
    t.same(
      (await rig.recordsOf('batch')).map(({ outcome }) => outcome),
      ['ok', 'denied'],
    );
    t.match(await send([notification]), { status: 202, text: /^$/ });
    for (const refused of [
      send([]),
      send(Array(101).fill(notification)),
      send([notification], '2025-06-18'),
    ]) {
      t.match(await refused, { status: 400, error: { code: -32600 } });
    }
  },
);

t.test(
  'a server that finds the headers wrong has changed its tool, and is read again',
  async (t) => {
    const { client } = await onCall(
      'stale',
      ({ fail }) => fail(-32020, 'Mismatch', undefined, 400),
      {},
      { revision: MODERN },
    );
    t.equal((await client.call('stale__a')).error.data.reason, 'request_refused');
    t.same(signs, ['stale']);
  },
);

t.test('a boolean schema of a property is served as an object that means the same', async (t) => {
  const schema = {
    type: 'object',
    properties: { any: true, none: false, deep: { items: true } },
    additionalProperties: false,
  };
  const { client } = await rig.expose('bool', {
    tools: [tool('a', { inputSchema: schema, outputSchema: schema })],
  });
  const served = { ...schema, properties: { any: {}, none: { not: {} }, deep: { items: true } } };
  t.strictSame((await client.rpc('tools/list')).result.tools, [
    tool('a', { name: 'bool__a', inputSchema: served, outputSchema: served }),
  ]);
});

t.test(
  "a portable gateway's names are plain, distinct and the same whatever else is listed",
  async (t) => {
    const names = [
      'mail.send',
      'mail_send',
      'mail/send',
      'почта',
      `${'long.'.repeat(20)}a`,
      `${'long.'.repeat(20)}b`,
    ];
    const { server } = await rig.expose('odd', { tools: names.map((name) => tool(name)) });
    const client = rig.gateway('portable', ['odd'], { portable: true });
    const { tools } = (await client.rpc('tools/list')).result;
    t.equal(
      new Set(tools.map(({ name }) => name).filter((name) => /^[\w-]{1,64}$/.test(name))).size,
      names.length,
    );
    const listedAs = (own) =>
      tools.find(({ description }) => description === `The ${own} tool.`).name;
    for (const own of names) {
      for (const name of [listedAs(own), `odd__${own}`])
        t.same((await client.call(name)).result, saying(`called ${own}`));
    }
    server.tools = [tool('mail.send')];
    rig.serve('odd', server);
    t.same(await client.toolNames(), [listedAs('mail.send')]);
  },
);
