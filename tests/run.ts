// Runs the compiled `*.test` files, or with `--long` the `*.long` ones, whose paths contain any
// argument (all of them without one).
// tap's own runner loads a TypeScript compiler for each file, which costs more than most tests.
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, statfsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const FILE_TIMEOUT_SECONDS = 300;
/** Optimising PGlite's WebAssembly takes more CPU than a test's queries do. */
const NODE_FLAGS = ['--liftoff-only'];
/** These folders go first, so that short files fill the end of the run. */
const SLOW = /^(console|e2e)\b/;

const MEMORY_DISK = '/dev/shm';

const freeBytes = ({ bavail, bsize }) => bavail * bsize;
const hasMemoryDisk = existsSync(MEMORY_DISK) && freeBytes(statfsSync(MEMORY_DISK)) > 2 ** 31;
const env = {
  ...(hasMemoryDisk && { TMPDIR: MEMORY_DISK }),
  ...process.env,
  TAP_TIMEOUT: String(FILE_TIMEOUT_SECONDS),
};
const { values, positionals: filters } = parseArgs({
  options: { long: { type: 'boolean' } },
  allowPositionals: true,
});
const waiting = readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith(values.long ? '.long.js' : '.test.js'))
  .filter((file) => filters.length === 0 || filters.some((part) => file.includes(part)))
  .sort((a, b) => Number(SLOW.test(b)) - Number(SLOW.test(a)) || a.localeCompare(b));
const unmatched = filters.filter((part) => !waiting.some((file) => file.includes(part)));
if (unmatched.length > 0) {
  console.error(`No test file's path contains: ${unmatched.join(', ')}`);
  process.exit(2);
}
const totals = { passed: 0, failed: 0, skipped: 0 };

function run(file) {
  const started = performance.now();
  const options = {
    env,
    maxBuffer: 2 ** 28,
    timeout: (FILE_TIMEOUT_SECONDS + 10) * 1000,
  };
  const command = [...NODE_FLAGS, join(import.meta.dirname, file)];
  return new Promise((done) => {
    execFile(process.execPath, command, options, (error, stdout, stderr) => {
      const skips = stdout.match(/^(ok |1\.\.0 ).*# SKIP.*/gm) ?? [];
      const passed = stdout.match(/^ok (?!.*# SKIP)/gm)?.length ?? 0;
      const failed = stdout.match(/^not ok /gm)?.length ?? (error ? 1 : 0);
      totals.passed += passed;
      totals.failed += failed;
      totals.skipped += skips.length;
      const seconds = ((performance.now() - started) / 1000).toFixed(1);
      console.log(`${failed ? 'FAIL' : 'ok  '} ${file} (${passed} passed, ${seconds} s)`);
      for (const skip of skips) console.log(`     ${skip}`);
      if (failed) console.log(stdout.replaceAll(/^ *(ok |1\.\.|# Subtest|$).*\n/gm, ''), stderr);
      done(undefined);
    });
  });
}

async function work() {
  for (let file; (file = waiting.shift());) await run(file);
}

await Promise.all(Array.from({ length: Math.min(4, availableParallelism() + 1) }, work));
console.log(`${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
