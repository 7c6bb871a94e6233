import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually } from '../support/eventually.js';

const PRELOAD = new URL('loopback-only.js', import.meta.url).href;

export const installed = (path) => join(import.meta.dirname, '../../../node_modules', path);

const isInUse = (folder) => execFileSync('ps', ['-A', '-ww', '-o', 'args=']).includes(folder);

/**
 * Runs a server until `t` ends, on loopback, in a folder of its own and with none of the test's
 * environment but `PATH`. Gives its URL. `t` fails if a process that names the folder lives on.
 */
export async function startServerProcess(t, script, args = []) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-ledger-server-'));
  const child = spawn(process.execPath, ['--import', PRELOAD, installed(script), ...args], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, TMPDIR: folder },
  });
  const ended = once(child, 'exit');
  process.once('exit', () => child.kill());
  t.teardown(async () => {
    child.kill();
    await ended;
    await eventually("the server's own processes have ended", () => !isInUse(folder));
    rmSync(folder, { recursive: true, force: true });
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const port = await eventually('the server listens on loopback', () => {
    if (child.exitCode !== null) throw new Error(`It ended: ${output}`);
    return /^Bound to 127\.0\.0\.1:(\d+)\n/m.exec(output)?.[1];
  });
  return `http://127.0.0.1:${port}/mcp`;
}
