// The gateways that ours is measured against. Both listen on every interface, and one downloads a
// catalogue when it starts, so they are only ever started in isolation.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { startProgram } from './processes.js';

const HUB = 'mcp-hub';
const CIVIC = '@civic/passthrough-mcp-server';
const VERSIONS = { [HUB]: '4.2.1', [CIVIC]: '0.12.1' };
const FOLDER = process.env.BENCH_PEERS_DIR ?? join(homedir(), '.cache/mcp-ledger-bench');

const fileOf = (peer, file) => join(FOLDER, 'node_modules', peer, file);

export function installPeers() {
  const missing = Object.entries(VERSIONS).filter(([peer, version]) => {
    const manifest = fileOf(peer, 'package.json');
    return !existsSync(manifest) || JSON.parse(readFileSync(manifest, 'utf8')).version !== version;
  });
  if (missing.length === 0) return;
  console.log(`Installing the peers in ${FOLDER}`);
  const options = ['--prefix', FOLDER, '--save-exact', '--ignore-scripts', '--loglevel=error'];
  const packages = missing.map((entry) => entry.join('@'));
  execFileSync('npm', ['install', ...options, ...packages], { stdio: 'inherit' });
}

export const startCivic = (upstream, home) =>
  startProgram(fileOf(CIVIC, 'dist/cli.js'), { HOME: home, TARGET_SERVER_URL: upstream });

export async function startHub(upstream, home) {
  const cache = join(home, '.local/share/mcp-hub/cache');
  const catalogue = { registry: { servers: [{ id: 'none' }] }, lastFetchedAt: Date.now() };
  mkdirSync(cache, { recursive: true });
  writeFileSync(join(cache, 'registry.json'), JSON.stringify(catalogue));
  const config = join(home, 'hub.json');
  writeFileSync(config, JSON.stringify({ mcpServers: { up: { url: `${upstream}/mcp` } } }));
  const args = (port) => ['--port', `${port}`, '--config', config];
  const hub = await startProgram(fileOf(HUB, 'dist/cli.js'), { HOME: home }, args);
  const health = async () => (await fetch(`${hub.origin}/api/health`)).json();
  await eventually('mcp-hub is ready', async () => (await health()).state === 'ready', 60);
  return hub;
}
