import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { eventually } from './eventually.js';
import { gatewayClient } from './gateway-client.js';

const MAIN = join(import.meta.dirname, '../../interfaces/cli/main.js');
export const BRIDGE_KEY = 'a-key-for-the-bridge-of-these-tests';
export const STDIO_SERVER = [process.execPath, join(import.meta.dirname, 'stdio-server.js')];

/** A process that nobody has reaped is no longer running. */
export const isRunning = (pid) =>
  /^[^Z]/.test(
    spawnSync('ps', ['-o', 'stat=', '-p', String(pid)])
      .stdout.toString()
      .trim(),
  );

/** Runs `mcp-ledger bridge` until `t` ends, and gathers what it prints. */
export function spawnBridge(t, { flags = [], command = STDIO_SERVER, env = {} } = {}) {
  const args = [MAIN, 'bridge', '--port', '0', ...flags, '--', ...command];
  const child = spawn(process.execPath, args, {
    env: { PATH: process.env.PATH, MCP_LEDGER_BRIDGE_KEY: BRIDGE_KEY, ...env },
  });
  const run = { child, output: '', ended: once(child, 'close').then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => (run.output += chunk));
  }
  t.teardown(() => child.kill() && run.ended);
  return run;
}

/** A running bridge. `client` has its key and no session, and `connect` opens one. */
export async function startBridge(t, options?) {
  const run = spawnBridge(t, options);
  const url = await eventually('the bridge prints its address', () => {
    if (run.child.exitCode !== null) throw new Error(`It ended: ${run.output}`);
    return /running at (\S+)/.exec(run.output)?.[1];
  });
  const headers = { authorization: undefined, 'x-bridge-key': BRIDGE_KEY };
  const client = gatewayClient(url, '', { headers });

  async function connect(capabilities = {}, protocolVersion = '2025-11-25') {
    const clientInfo = { name: 'test', version: '1' };
    const greeting = await client.rpc('initialize', { protocolVersion, capabilities, clientInfo });
    const id = greeting.headers.get('mcp-session-id') ?? undefined;
    const session = client.with({ headers: { ...headers, 'mcp-session-id': id } });
    if (id) await session.notify('notifications/initialized');
    return {
      ...session,
      greeting,
      state: async () => (await session.call('state')).result,
      begin: (name, args = {}, _meta?) =>
        session.start('tools/call', { name, arguments: args, _meta }),
      reply: (id, result) => session.post(JSON.stringify({ jsonrpc: '2.0', id, result })),
      end: () => session.post(undefined, {}, { method: 'DELETE' }),
    };
  }
  return Object.assign(run, { url, client, connect });
}
