// `npm run test:faults -- --help`. docs/testing.md has the method.
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { check } from './checker/check.js';
import { FAULTS } from './faults.js';
import { buildMutant, MUTANTS } from './mutants.js';
import { printFault, printFigures, printViolations } from './report.js';
import { runFaults } from './run.js';

const STORES = ['postgres', 'eventstoredb'];
const KINDS = Object.keys(FAULTS);
const FAULTS_PER_MUTANT = 3;

function positive(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

const options = new Command('npm run test:faults --')
  .option('--seed <number>', 'decides the faults and the load', positive, 1)
  .option(
    '--faults <number>',
    `on each store (default: ${KINDS.length}; on most mutants, ${FAULTS_PER_MUTANT})`,
    positive,
  )
  .addOption(new Option('--store <names...>', 'event stores').choices(STORES).default(STORES))
  .addOption(new Option('--kind <names...>', 'only these faults').choices(KINDS))
  .addOption(
    new Option('--mutants [names...]', 'remove safeguards, and expect to be caught').choices(
      Object.keys(MUTANTS),
    ),
  )
  .option('--check <file>', 'judge the history.json that a failed run left')
  .parse()
  .opts();
const { seed } = options;

const closers = [];
async function closeAll() {
  while (closers.length > 0) await closers.pop()();
}
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => closeAll().finally(() => process.exit(1)));
}

/** Runs and judges one installation. If that does not pass, its history and logs are kept. */
async function trial({ mutant, ...run }, repeat, passes) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-ledger-faults-'));
  chmodSync(folder, 0o711);
  let passed = false;
  try {
    const main = mutant && buildMutant(mutant, folder);
    const onClose = (close) => closers.push(close);
    const history = await runFaults({ ...run, seed, folder, main, onClose, onFault: printFault });
    writeFileSync(join(folder, 'history.json'), JSON.stringify(history));
    passed = passes(history, check(history));
  } catch (error) {
    console.log(error);
  }
  await closeAll();
  rmSync(passed ? folder : join(folder, 'postgres'), { recursive: true, force: true });
  if (passed) return;
  process.exitCode = 1;
  console.log(`FAILED. The history and the logs are in ${folder}. To repeat it:`);
  console.log(`  npm run test:faults -- --seed ${seed} --faults ${run.count} ${repeat}`);
}

function isClean(history, { violations, counts }) {
  printFigures(history, counts);
  printViolations(violations);
  if (violations.length === 0) console.log('Passed.');
  return violations.length === 0;
}

if (options.check) {
  const history = JSON.parse(readFileSync(options.check, 'utf8'));
  if (!isClean(history, check(history))) process.exitCode = 1;
} else if (options.mutants) {
  for (const name of options.mutants === true ? Object.keys(MUTANTS) : options.mutants) {
    const mutant = MUTANTS[name];
    console.log(`\n# The mutant ${name}, seed ${seed}`);
    const count = options.faults ?? mutant.faults ?? FAULTS_PER_MUTANT;
    const run = { mutant, storeKind: 'postgres', kinds: [mutant.kind], count };
    await trial(run, `--mutants ${name}`, (_, { violations }) => {
      const caught = violations.some(({ rule }) => rule === mutant.rule);
      printViolations(violations, 1);
      console.log(`${caught ? 'Caught' : 'Not caught'} as "${mutant.rule}".`);
      return caught;
    });
  }
} else {
  for (const storeKind of options.store) {
    const isStandIn = storeKind === 'eventstoredb' && !process.env.TEST_EVENTSTORE_URL;
    console.log(`\n# Events in ${storeKind}${isStandIn ? ' (the stand-in)' : ''}, seed ${seed}`);
    const run = { storeKind, kinds: options.kind ?? KINDS, count: options.faults ?? KINDS.length };
    const only = options.kind ? ` --kind ${options.kind.join(' ')}` : '';
    await trial(run, `--store ${storeKind}${only}`, isClean);
  }
}
