// `npm run bench -- NAME...` runs the NAME.bench files beside this one; without a name, all.
// Each prints its figures, and exits with 1 if it misses a target.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const all = readdirSync(import.meta.dirname).flatMap(
  (file) => /^(.+)\.bench\.js$/.exec(file)?.[1] ?? [],
);
const named = process.argv.slice(2);
const unknown = named.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`No such benchmark: ${unknown.join(', ')}. Choose from ${all.join(', ')}.`);
  process.exit(2);
}
for (const name of named.length > 0 ? named : all) {
  console.log(`\n# ${name}`);
  const file = join(import.meta.dirname, `${name}.bench.js`);
  const { status } = spawnSync(process.execPath, ['--expose-gc', file], { stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}
