import { stalledMs } from './checker/history.js';
import { PROMPT_MS } from './checker/serving.js';

const SHOWN_PER_RULE = 3;

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
const nameOf = ({ kind, moment, missed }) =>
  [kind, moment && `(${moment})`, missed && 'missed'].filter(Boolean).join(' ');

export function printFault(fault, index) {
  const { replica, began, ended, recovered } = fault;
  const times = `at ${seconds(began)} for ${seconds(ended - began)}`;
  const where = replica ? ` on ${replica}` : '';
  console.log(
    `  ${index + 1}. ${nameOf(fault)}${where} ${times}, well ${seconds(recovered - ended)} later`,
  );
}

export function printFigures({ faults, stalls, commands }, counts) {
  const landed = {};
  for (const name of faults.map(nameOf).sort()) landed[name] = (landed[name] ?? 0) + 1;
  const recoveries = faults.flatMap(({ ended, recovered }) => (recovered ? recovered - ended : []));
  const [from, to] = [commands[0].sent, commands.at(-1).sent];
  console.log({
    landed,
    ...counts,
    slowestRecovery: seconds(Math.max(0, ...recoveries)),
    stalled: `${seconds(stalledMs(stalls, from, to))} of ${seconds(to - from)}`,
  });
  if (counts.heldToPrompt === 0) {
    console.log(`The machine stalled throughout, so the bound of ${PROMPT_MS} ms was not judged.`);
  }
}

export function printViolations(violations, shown = SHOWN_PER_RULE) {
  for (const rule of new Set(violations.map((each) => each.rule))) {
    const all = violations.filter((each) => each.rule === rule);
    console.log(`  ${String(rule)}, ${all.length} in all:`);
    for (const { message } of all.slice(0, shown)) console.log(`    ${message}`);
  }
}
