// npm run fuzz -- [TARGET] [--seconds N] [--seed N] [--input FILE]
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { sizeOf } from './mutations.js';
import { findSlow, findWrong, slowness, wrongness } from './search.js';
import { TARGETS } from './targets/all.js';

/** Each round has its own seed, and begins afresh so that one slow shape does not hide others. */
const ROUND = { runs: 1000, steps: 300 };
const SHOWN_CHARACTERS = 600;

const { values, positionals } = parseArgs({
  options: {
    seconds: { type: 'string', default: '60' },
    seed: { type: 'string', default: String(Math.floor(Math.random() * 2 ** 30)) },
    input: { type: 'string' },
  },
  allowPositionals: true,
});
const names = positionals.length > 0 ? positionals : Object.keys(TARGETS);
const [seconds, firstSeed] = [Number(values.seconds), Number(values.seed)];
const isUsable =
  names.every((name) => Object.hasOwn(TARGETS, name)) &&
  seconds > 0 &&
  Number.isSafeInteger(firstSeed) &&
  (values.input === undefined || names.length === 1);
if (!isUsable) {
  const targets = Object.keys(TARGETS).join('|');
  console.error(`Usage: npm run fuzz -- [${targets}] [--seconds N] [--seed N] [--input FILE]`);
  process.exit(2);
}

async function search(name) {
  const target = TARGETS[name];
  const until = performance.now() + (seconds * 1000) / names.length;
  let [seed, slowest] = [firstSeed, { share: -1 }];
  console.log(`${name}: from --seed ${seed}`);
  do {
    const wrong = await findWrong(target, seed, ROUND.runs);
    const round = wrong ? { find: wrong } : await findSlow(target, seed, ROUND.steps);
    if (round.find) return { ...round.find, problem: `--seed ${seed}. ${round.find.problem}` };
    if (round.slowest.share > slowest.share) slowest = round.slowest;
    seed++;
  } while (performance.now() < until);
  const { ms, input, share } = slowest;
  console.log(
    `${name}: nothing found in ${seed - firstSeed} rounds. The slowest input took`,
    `${ms.toFixed(1)} ms for ${sizeOf(input)} bytes, ${(share * 100).toFixed()}% of its allowance.`,
  );
  return undefined;
}

async function repeat(name) {
  const input = JSON.parse(readFileSync(values.input, 'utf8'));
  const find = (await wrongness(TARGETS[name], input)) ?? (await slowness(TARGETS[name], input));
  if (!find) console.log(`${name}: that input is neither wrong nor slow.`);
  return find;
}

for (const name of names) {
  const find = await (values.input ? repeat(name) : search(name));
  if (!find) continue;
  const text = JSON.stringify(find.input);
  const file = values.input ?? join(mkdtempSync(join(tmpdir(), 'mcp-ledger-fuzz-')), 'input.json');
  if (!values.input) writeFileSync(file, text);
  console.log(`${name}: ${find.problem}\n  ${text.slice(0, SHOWN_CHARACTERS)}`);
  console.log(`  To repeat: npm run fuzz -- ${name} --input ${file}`);
  process.exitCode = 1;
}
