import { InvalidArgumentError, Option } from 'commander';

/** For `addHelpText('after', ...)`. Each example is written without the program's name. */
export const examples = (...commands: string[]) =>
  `\nExamples:\n${commands.map((command) => `  mcp-ledger ${command}`).join('\n')}`;

export function wholeNumber(value: string) {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

/** Collects an option that may be given many times. */
export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export const yesOption = () => new Option('-y, --yes', 'go ahead without asking');

export const limitOption = (byDefault: number) =>
  new Option('--limit <count>', 'show at most this many').argParser(wholeNumber).default(byDefault);
