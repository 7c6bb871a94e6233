// `npm run test:conformance -- PART...` runs the .conformance files beside this one whose names
// contain a PART; without one, all. Each exits with 1 if an outcome is not the expected one.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const parts = process.argv.slice(2);
const files = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.conformance.js'))
  .filter((file) => parts.length === 0 || parts.some((part) => file.includes(part)));
const failed = files.filter((file) => {
  console.log(`\n# ${file}`);
  const path = join(import.meta.dirname, file);
  return spawnSync(process.execPath, [path], { stdio: 'inherit' }).status !== 0;
});
process.exitCode = failed.length > 0 || files.length === 0 ? 1 : 0;
