// `npm run test:package`: installs this working tree elsewhere, as users would, and runs it there.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { eventually } from '../support/eventually.js';

const ROOT = join(import.meta.dirname, '../../..');
const TIMEOUT_SECONDS = 600;
const QUIETLY = ['--prefer-offline', '--no-audit', '--no-fund', '--loglevel=error'];

const scratch = mkdtempSync(join(tmpdir(), 'mcp-ledger-package-'));
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const { version, devDependencies } = readJson(ROOT, 'package.json');
const { packages: locked } = readJson(ROOT, 'package-lock.json');
/** Not the checkout's tools, which `npm run` puts first on PATH, and none of its settings. */
const bare = { PATH: dirname(process.execPath) };

async function run(cwd, command, args, env = process.env) {
  const options = { cwd, env, timeout: TIMEOUT_SECONDS * 1000 };
  return (await promisify(execFile)(command, args, options)).stdout;
}

async function packed() {
  await run(ROOT, 'npm', ['pack', '--ignore-scripts', '--pack-destination', scratch, ...QUIETLY]);
  return join(scratch, `mcp-ledger-${version}.tgz`);
}

/** A repository of the files as they are now, committed or not, with nothing built. */
async function committed() {
  const repository = join(scratch, 'repository');
  const files = await run(ROOT, 'git', ['ls-files', '-z', '-co', '--exclude-standard']);
  for (const file of files.split('\0').filter((each) => each && existsSync(join(ROOT, each)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  for (const args of [
    ['init'],
    ['add', '.'],
    [...author, 'commit', '--no-gpg-sign', '-m', 'Test'],
  ]) {
    await run(repository, 'git', args);
  }
  return `git+${pathToFileURL(repository).href}`;
}

async function checkConsole(url) {
  const page = await (await fetch(url)).text();
  const assets = Array.from(page.matchAll(/(?:src|href)="(\/assets\/[^"]+)"/g), ([, path]) => path);
  assert.ok(
    assets.some((path) => path.endsWith('.js')),
    'the console has a script',
  );
  for (const path of assets) {
    const answer = await fetch(url + path);
    assert.ok(answer.ok && (await answer.arrayBuffer()).byteLength > 0, `${path} is served`);
  }
}

async function checkServe(cwd, bin) {
  const child = spawn(bin, ['serve'], { cwd, env: { ...bare, PORT: '0' } });
  const ended = once(child, 'close');
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  const shown = (name) => {
    assert.equal(child.exitCode, null, printed);
    return new RegExp(`${name}=(\\S+)\\n`).exec(printed)?.[1];
  };
  try {
    const token = await eventually(
      'the first token',
      () => shown('MCP_LEDGER_TOKEN'),
      TIMEOUT_SECONDS,
    );
    const env = { ...bare, MCP_LEDGER_URL: shown('MCP_LEDGER_URL'), MCP_LEDGER_TOKEN: token };
    await checkConsole(env.MCP_LEDGER_URL);
    assert.deepEqual(JSON.parse(await run(cwd, bin, ['catalog', '--json'], env)), []);
    await run(cwd, bin, ['backup', 'ledger.backup.gz'], bare);
  } finally {
    child.kill();
  }
  assert.deepEqual(await ended, [0, null], printed);
}

async function check(name, source) {
  const cwd = join(scratch, name);
  const step = (what) =>
    console.log(`ok   ${name}: ${what} (at ${Math.round(process.uptime())} s)`);
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{}');
  await run(cwd, 'npm', ['install', await source(), ...QUIETLY]);
  const forDevelopment = Object.keys(devDependencies)
    .map((each) => `node_modules/${each}`)
    .filter((path) => locked[path].dev);
  const unwanted = [...forDevelopment, 'node_modules/mcp-ledger/dist/tests'];
  assert.deepEqual(
    unwanted.filter((path) => existsSync(join(cwd, path))),
    [],
  );
  step('installs, with nothing that is for development');

  const bin = join(cwd, 'node_modules/.bin/mcp-ledger');
  assert.equal(await run(cwd, bin, ['--version'], bare), `${version}\n`);
  await checkServe(cwd, bin);
  step('serve runs the API and the console');
  // It checks each step of its story, and fails if one goes otherwise.
  assert.match(await run(cwd, bin, ['demo'], bare), /--stay/);
  step('demo runs to its end');
}

const outcomes = await Promise.allSettled([check('npm pack', packed), check('git', committed)]);
rmSync(scratch, { recursive: true, force: true });
for (const { reason } of outcomes.filter(({ status }) => status === 'rejected')) {
  console.error('FAIL', reason);
  process.exitCode = 1;
}
