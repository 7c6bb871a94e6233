import { InvalidArgumentError, Option } from 'commander';
import { CAPABILITY_KINDS } from '../../domain/capability/capability.js';
import { CliError, EXIT } from './exit.js';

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

export const limitOption = (byDefault: number) =>
  new Option('--limit <count>', 'show at most this many').argParser(wholeNumber).default(byDefault);

export const kindOption = () =>
  new Option('--kind <kind>', 'only this kind').choices(CAPABILITY_KINDS);

/** The items that `names` pick, or all without any. A name that picks none is an error. */
export function named<Item extends { name: string }>(
  items: readonly Item[],
  names: readonly string[],
  lacks: string,
) {
  const missing = names.find((name) => !items.some((item) => item.name === name));
  if (missing !== undefined) throw new CliError(EXIT.notFound, `${lacks} named "${missing}".`);
  return items.filter(({ name }) => names.length === 0 || names.includes(name));
}
