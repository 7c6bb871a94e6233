import t from 'tap';
import { BRIDGE_KEY, startBridge } from '../../support/bridge.js';
import { eventually } from '../../support/eventually.js';
import { ODD_JSON, ODD_TOOL } from '../../support/stdio-server.js';

const MIB = 1024 * 1024;
const bridge = await startBridge(t, { env: { UPSTREAM_TOKEN: 'passed' } });
const [ann, bob] = [await bridge.connect({ elicitation: {} }), await bridge.connect()];
const firstMessage = (call) => eventually('a message comes', () => call.messages[0]);

t.test('only the probes need no key', async (t) => {
  for (const key of [undefined, BRIDGE_KEY.slice(1), `${BRIDGE_KEY}x`]) {
    t.equal((await ann.call('state', {}, { 'x-bridge-key': key })).status, 401);
  }
  for (const path of ['/healthz', '/readyz']) {
    t.equal((await fetch(new URL(path, bridge.url))).status, 200);
  }
  t.match(bridge.url, /^http:\/\/127\.0\.0\.1:/);
});

t.test('one process, initialized once, has the environment but not the key', async (t) => {
  const old = await bridge.connect({}, '2025-03-26');
  t.equal(old.greeting.result.protocolVersion, '2025-03-26');
  t.strictSame(old.greeting.result.capabilities, { tools: { listChanged: true } });
  const { pid, handshakes, env } = await old.state();
  t.equal(pid, (await ann.state()).pid);
  t.equal(handshakes.length, 1);
  t.equal(env.UPSTREAM_TOKEN, 'passed');
  t.notOk(JSON.stringify(env).includes(BRIDGE_KEY));
  await old.end();
  t.equal((await old.call('state')).status, 404);
});

t.test('what the bridge does not serve is refused', async (t) => {
  const probe = await bridge.client.with({ modern: true }).rpc('server/discover');
  t.match(probe, { status: 400, error: { code: -32000 } });
  for (const body of ['{', '[]', '{"jsonrpc":"2.0","id":{},"method":"ping"}']) {
    t.equal((await ann.post(body)).status, 400);
  }
  t.equal((await ann.rpc('ping', {}, { accept: 'text/html' })).status, 406);
  t.match((await ann.rpc('tasks/list')).error.message, /--per-session/);
});

t.test('definitions, arguments, results and ids keep their text', async (t) => {
  t.ok((await ann.rpc('tools/list')).text.includes(`[${ODD_TOOL}]`));
  const params = `{"name":"echo",\r\n"_meta":{"progressToken":1},"arguments":${ODD_JSON}}`;
  const id = '"id":9223372036854775807';
  const { text } = await ann.post(
    `{"jsonrpc":"2.0",${id},"method":"tools/call","params":${params}}`,
  );
  t.ok(text.includes(`${id},"result":{"content":[],"got":${ODD_JSON}}`), text);
});

t.test('callers with equal ids and progress tokens never cross', async (t) => {
  const cat = await bridge.connect();
  const calls = {};
  for (const [name, session] of Object.entries({ ann, bob, cat })) {
    calls[name] = await session.begin('hold', { name }, { progressToken: 'p' });
  }
  await cat.notify('notifications/cancelled', { requestId: 1 });
  t.strictSame((await calls.cat.ended).messages, []);
  t.strictSame((await cat.state()).cancelled, ['cat']);
  await cat.call('release');
  for (const name of ['ann', 'bob']) {
    const { messages } = await calls[name].ended;
    t.strictSame(messages[0].params, { progressToken: 'p', progress: 1, message: name });
    t.match(messages.slice(1), [{ id: 1, result: { name } }]);
  }
});

t.test('a question reaches the only caller, and nobody else can answer it', async (t) => {
  const call = await ann.begin('ask');
  const question = await firstMessage(call);
  t.match(question, { method: 'elicitation/create', params: { message: 'Which colour?' } });
  await bob.reply(question.id, { action: 'decline' });
  await ann.reply(question.id, { action: 'accept' });
  t.strictSame((await call.ended).result.reply, { action: 'accept' });
  t.match((await bob.call('ask')).result.reply.message, /can't answer questions/);
});

t.test("a question that may be another's, even a cancelled call's, reaches nobody", async (t) => {
  const other = await bob.begin('hold', { name: 'bob' });
  t.match((await ann.call('ask')).result.reply.message, /can't tell whose call/);
  await bob.notify('notifications/cancelled', { requestId: 1 });
  t.match((await ann.call('ask')).result.reply.message, /can't tell whose call/);
  t.strictSame((await other.ended).messages, []);
  await bob.call('release');
});

t.test("the server's pings are answered, and its sampling is refused", async (t) => {
  t.strictSame((await ann.call('ask', { method: 'ping' })).result.reply, {});
  t.equal((await ann.call('ask', { method: 'sampling/createMessage' })).result.reply.code, -32601);
});

t.test('open streams hear of changed lists, and of nothing else', async (t) => {
  const streams = [await ann.listen(), await bob.listen()];
  await ann.call('change');
  for (const stream of streams) {
    t.equal((await firstMessage(stream)).method, 'notifications/tools/list_changed');
  }
});

t.test('large messages pass, and one over the limit fails alone', async (t) => {
  const other = await bob.begin('hold', { name: 'bob' });
  const text = 'x'.repeat(32 * MIB - 200);
  t.ok((await ann.call('echo', { text })).result.got.text === text);
  t.equal((await ann.call('echo', { text: text + 'x'.repeat(200) })).status, 413);
  t.match((await ann.call('large', { bytes: 32 * MIB })).error.message, /limit of 32 MiB/);
  await ann.call('release');
  t.equal((await other.ended).result.name, 'bob');
});

t.test('output that is not JSON fails only the call that it answers, unquoted', async (t) => {
  t.match((await ann.call('garble')).error.message, /not valid JSON-RPC/);
  await eventually('it is reported', () => /Skipped a line .* not valid/.test(bridge.output));
  t.notMatch(bridge.output, /hunter2/);
});

t.test('a process that dies fails its calls, which the next one is not sent', async (t) => {
  const { pid } = await ann.state();
  const other = await bob.begin('hold', { name: 'bob' });
  t.match((await ann.call('die')).error.message, /exited with code 3.*not sent again/);
  t.equal((await other.ended).error.code, -32603);
  const next = await bob.state();
  t.not(next.pid, pid);
  t.equal(next.held, 0);
});

t.test('a process that keeps dying is restarted ever more slowly', async (t) => {
  await ann.call('die');
  await ann.call('die');
  await eventually('it is reported', () => bridge.output.includes('again in 0.4 s'));
  t.match(bridge.output, /again in 0\.1 s[^]*again in 0\.2 s/);
});
