import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Release 0.1.0. */
const COMMIT = '1abde62';
const ROOT = join(import.meta.dirname, '../../..');
const FOLDER = join(ROOT, 'node_modules/.cache/mcp-ledger', `release-${COMMIT}`);

const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd });

/** Builds the last release from this repository's history, once, and gives its entry point. */
export async function buildRelease() {
  const main = join(FOLDER, 'dist/interfaces/cli/main.js');
  if (existsSync(main)) return main;
  const draft = `${FOLDER}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  const archive = join(draft, 'source.tar');
  await run(ROOT, 'git', 'archive', '--output', archive, COMMIT).catch((cause) => {
    const advice = 'In a shallow clone, run "git fetch --unshallow" first.';
    throw new Error(`The upgrade test needs commit ${COMMIT} of the history. ${advice}`, { cause });
  });
  await run(draft, 'tar', '-xf', archive);
  await run(draft, 'npm', 'ci', '--include=dev', '--ignore-scripts', '--prefer-offline');
  await run(draft, process.execPath, 'build.mjs', '--installed');
  renameSync(draft, FOLDER);
  return main;
}
