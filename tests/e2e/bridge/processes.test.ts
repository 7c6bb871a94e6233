import t from 'tap';
import { BRIDGE_KEY, isRunning, spawnBridge, startBridge } from '../../support/bridge.js';
import { eventually } from '../../support/eventually.js';

t.jobs = 4;

const SILENT = [process.execPath, '-e', 'setInterval(() => {}, 1000)'];
const hasEnded = (pid) => eventually('the process ends', () => !isRunning(pid));

t.test('a bridge that cannot serve says why, and exits', async (t) => {
  const { port } = new URL((await startBridge(t, { flags: ['--per-session'] })).url);
  const cases = [
    [{ env: { MCP_LEDGER_BRIDGE_KEY: 'hunter2' } }, /MCP_LEDGER_BRIDGE_KEY must be 32 or more/],
    [{ command: ['TOKEN=hunter2', 'server'] }, /does not exist/],
    [{ flags: ['--port', port] }, /another program has that port.*--port/],
    [{ command: SILENT, flags: ['--start-timeout', '1'] }, /did not answer initialize within 1 s/],
  ];
  const runs = cases.map(([options, cause]) => [spawnBridge(t, options), cause]);
  for (const [run, cause] of runs) {
    t.equal(await run.ended, 1);
    t.match(run.output, cause);
    t.notMatch(run.output, /hunter2/);
  }
});

t.test('a signal ends calls, streams and every process, even those that ignore it', async (t) => {
  const bridge = await startBridge(t);
  const session = await bridge.connect();
  const { pids } = (await session.call('linger')).result;
  const [call, stream] = [await session.begin('hold'), await session.listen()];
  t.ok(pids.every(isRunning));
  bridge.child.kill('SIGINT');
  t.match((await call.ended).error.message, /ended with the bridge/);
  await stream.ended;
  t.equal(await bridge.ended, 0);
  await Promise.all(pids.map(hasEnded));
  t.notMatch(bridge.output, BRIDGE_KEY);
});

t.test('a process that stops answering fails its call, and is replaced', async (t) => {
  const bridge = await startBridge(t, { flags: ['--call-timeout', '1', '--start-timeout', '3'] });
  const session = await bridge.connect();
  const { pid } = await session.state();
  t.match((await session.call('freeze')).error.message, /no answer and no progress for 1 s/);
  await hasEnded(pid);
  t.not((await eventually('it answers again', session.state)).pid, pid);
});

t.test('each session has its own process, up to the limit, and they end together', async (t) => {
  const bridge = await startBridge(t, { flags: ['--per-session', '--max-sessions', '2'] });
  const ann = await bridge.connect({ elicitation: {}, sampling: {} });
  const bob = await bridge.connect();
  const { pid, handshakes } = await ann.state();
  t.strictSame(handshakes[0].capabilities, { elicitation: {} });
  t.not((await bob.state()).pid, pid);
  t.match((await bridge.connect()).greeting, { status: 503, error: { message: /limit of 2/ } });

  const other = await bob.begin('hold');
  const call = await ann.begin('ask');
  const question = await eventually('it asks', () => call.messages[0]);
  await ann.reply(question.id, { action: 'accept' });
  t.strictSame((await call.ended).result.reply, { action: 'accept' });

  const cut = await ann.begin('hold');
  await ann.end();
  t.match((await cut.ended).error.message, /session ended/);
  const cat = await bridge.connect();
  t.notOk(isRunning(pid));
  t.match((await cat.call('die')).error.message, /exited with code 3/);
  t.equal((await cat.call('state')).status, 404);
  t.ok(other.isOpen);
});

t.test('an idle session ends with its process, but not one that holds a stream', async (t) => {
  const bridge = await startBridge(t, { flags: ['--per-session', '--idle-timeout', '2'] });
  const listening = await bridge.connect();
  await listening.listen();
  const idle = await bridge.connect();
  await hasEnded((await idle.state()).pid);
  t.equal((await idle.call('state')).status, 404);
  t.equal((await listening.call('state')).status, 200);
});

t.test('sessions that nobody ends give way to new ones, unless they are in use', async (t) => {
  const bridge = await startBridge(t, { flags: ['--max-sessions', '2'] });
  const [busy, idle] = [await bridge.connect(), await bridge.connect()];
  await busy.listen();
  await (await bridge.connect()).listen();
  t.equal((await idle.call('state')).status, 404);
  t.equal((await busy.call('state')).status, 200);
  t.match((await bridge.connect()).greeting, { status: 503, error: { message: /limit of 2/ } });
});
