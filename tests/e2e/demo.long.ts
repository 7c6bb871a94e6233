import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { eventually } from '../support/eventually.js';
import { gatewayClient } from '../support/gateway-client.js';
import { apiClient } from '../support/ledger.js';

const MAIN = join(import.meta.dirname, '../../interfaces/cli/main.js');

/** Runs the demo in a folder of its own, with a setting that it must ignore. */
function spawnDemo(t) {
  const folder = mkdtempSync(join(tmpdir(), 'demo-test-'));
  const env = { TMPDIR: folder, TEMP: folder, DATABASE_URL: 'not for the demo' };
  const child = spawn(process.execPath, [...process.execArgv, MAIN, 'demo', '--stay'], {
    env,
    cwd: folder,
  });
  const demo = { child, folder, output: '', ended: once(child, 'close') };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (demo.output += text));
  }
  t.teardown(async () => {
    child.kill('SIGKILL');
    await demo.ended;
    rmSync(folder, { recursive: true });
  });
  return demo;
}

t.test('the demo plays its story, stays to be explored, and leaves nothing behind', async (t) => {
  const demo = spawnDemo(t);
  const isReady = () => demo.output.includes('Ctrl-C') || demo.child.exitCode !== null;
  await eventually('it has played', isReady, 200);
  t.match(demo.output, /wiki__search_pages .*\n2 pages[^]*wiki__search_pages .*\nRefused/);
  t.match(demo.output, /! Has characters that a model reads[^]*wiki__read_page .*\nExpense policy/);
  const rollout = /no tool missing\n([^]*?)The server changes/.exec(demo.output)[1];
  t.equal(
    rollout.match(/1 changed[^]*?wiki__list_spaces, wiki__read_page, wiki__search_pages/g).length,
    3,
  );
  t.match(demo.output, /Verified: a proof[^]*Approval +entry \d+: capability\.approve/);
  t.notMatch(demo.output, '\u200b');

  const printed = (label) => new RegExp(`${label}[= ]+(\\S+)`).exec(demo.output)[1];
  const ledger = apiClient(printed('MCP_LEDGER_URL'), printed('MCP_LEDGER_TOKEN'));

  t.match(await ledger.list('/servers'), [
    { slug: 'billing', status: 'pending' },
    { slug: 'deploys', health: { ok: false } },
    { slug: 'tickets', pendingChanges: 11 },
    { slug: 'wiki', pendingChanges: 1 },
  ]);
  const groups = await ledger.list('/servers/tickets/changes/groups');
  t.same([...new Set(groups.map(({ risk }) => risk))], ['high', 'normal', 'cosmetic']);
  t.ok(groups.some(({ capabilities }) => capabilities.length > 5));
  const agent = gatewayClient(`${ledger.url}/mcp/agents`, printed('Its key'));
  t.same(await agent.toolNames(), ['wiki__list_spaces', 'wiki__read_page']);
  t.equal((await fetch(printed('Sign in with'))).status, 200);

  demo.child.kill('SIGINT');
  t.same(await demo.ended, [0, null]);
  t.same(readdirSync(demo.folder), []);
});
