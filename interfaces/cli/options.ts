import { InvalidArgumentError, Option } from 'commander';
import { PUBLISHING_POLICIES } from '../../domain/access/platform.js';
import { CAPABILITY_KINDS } from '../../domain/capability/capability.js';
import { usageError } from './exit.js';

/** For `addHelpText('after', ...)`. Each example is written without the program's name. */
export const examples = (...commands: string[]) =>
  `\nExamples:\n${commands.map((command) => `  mcp-ledger ${command}`).join('\n')}`;

export function wholeNumber(value: string) {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

/** Collects an option that may be given many times. */
export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export interface Yes {
  readonly yes?: boolean;
}

export const yesOption = () => new Option('-y, --yes', 'go ahead without asking');

function positiveNumber(value: string) {
  const number = wholeNumber(value);
  if (number === 0) throw new InvalidArgumentError('It must be 1 or more.');
  return number;
}

export const limitOption = (byDefault: number) =>
  new Option('--limit <count>', 'show at most this many')
    .argParser(positiveNumber)
    .default(byDefault);

export const kindOption = () =>
  new Option('--kind <kind>', 'only this kind').choices(CAPABILITY_KINDS);

export const policyOption = (...more: string[]) =>
  new Option('--policy <policy>', 'who approves what is published').choices([
    ...PUBLISHING_POLICIES,
    ...more,
  ]);

export function requireChange(settings: object) {
  if (Object.values(settings).some((value) => value !== undefined)) return;
  throw usageError('Give at least one setting to change.', 'Add --help to see them.');
}
