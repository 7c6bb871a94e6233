import { InvalidArgumentError } from 'commander';
import { inMebibytes, MIB } from '../../../domain/bytes.js';
import {
  ALLOWANCE_LIMITS,
  ALLOWANCES,
  SESSION_MODES,
  type AllowanceName,
} from '../../../domain/server/allowances.js';
import { placeKey, type SecretPlace } from '../../../domain/server/settings.js';
import type { Server, ServerEdit } from '../../client/types.js';
import { notFound, usageError } from '../exit.js';
import { hasAny, repeated, wholeNumber, type Command } from '../options.js';

const SWITCHES = ['elicitation', 'instructions', 'apps', 'resourceLinks'] as const;

export interface AllowanceOptions extends Pick<ServerEdit, 'session' | (typeof SWITCHES)[number]> {
  readonly query?: string[];
  readonly removeQuery?: string[];
  readonly plainHeader?: string[];
  readonly removePlainHeader?: string[];
  /** Each of the next two options is false for its --no- form. */
  readonly maxCallSeconds?: number | false;
  readonly maxMessageBytes?: number | false;
}

/** A setting's option, without its dashes. */
export const flagOf = (setting: string) =>
  setting.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

const { maxCallSeconds: SECONDS, maxMessageBytes: BYTES } = ALLOWANCE_LIMITS;
const SIZES = `${inMebibytes(BYTES.min)} to ${inMebibytes(BYTES.max)}`;

function size(value: string) {
  const [, digits, unit] = /^(\d+) ?(MiB)?$/i.exec(value) ?? [];
  const bytes = Number(digits) * (unit ? MIB : 1);
  if (bytes >= BYTES.min && bytes <= BYTES.max) return bytes;
  throw new InvalidArgumentError(`It must be ${SIZES}, in bytes or as in 8MiB.`);
}

const help = (name: AllowanceName, note = '') =>
  `${ALLOWANCES[name].label}${note && ` (${note})`}. ${ALLOWANCES[name].about}`;

export function withAllowances(command: Command) {
  command.choice('--session <mode>', help('session', 'per_client'), SESSION_MODES);
  for (const name of SWITCHES) command.option(`--${flagOf(name)}`, help(name));
  return command
    .option('--query <name=value>', help('query', 'repeatable'), repeated)
    .option('--plain-header <name=value>', help('headers', 'repeatable'), repeated)
    .option(
      '--max-call-seconds <seconds>',
      help('maxCallSeconds', `${SECONDS.min} to ${SECONDS.max}`),
      wholeNumber,
    )
    .option('--max-message-bytes <size>', help('maxMessageBytes', `${SIZES}, as in 8MiB`), size);
}

export function withAllowancesOff(command: Command) {
  for (const name of [...SWITCHES, 'maxCallSeconds', 'maxMessageBytes'] as const) {
    command.option(`--no-${flagOf(name)}`, `turn off: ${ALLOWANCES[name].label.toLowerCase()}`);
  }
  return command
    .option('--remove-query <name>', 'stop sending this parameter (repeatable)', repeated)
    .option('--remove-plain-header <name>', 'stop sending this header (repeatable)', repeated);
}

export const editsEntries = (options: AllowanceOptions) => {
  const { query, removeQuery, plainHeader, removePlainHeader } = options;
  return hasAny({ query, removeQuery, plainHeader, removePlainHeader });
};

/** `current` less what is removed, with each added pair in place of any of its name. */
function entriesOf(
  where: NonNullable<SecretPlace['in']>,
  current: Readonly<Record<string, string>> = {},
  added: readonly string[] = [],
  removed: readonly string[] = [],
) {
  if (added.length + removed.length === 0) return undefined;
  const flag = where === 'query' ? '--query' : '--plain-header';
  const keyOf = (name: string) => placeKey({ name, in: where });
  const entries = new Map(Object.entries(current).map((entry) => [keyOf(entry[0]), entry]));
  for (const name of removed) {
    if (!entries.delete(keyOf(name))) throw notFound(`The server has no ${flag} "${name}".`);
  }
  for (const pair of added) {
    const at = pair.indexOf('=');
    if (at < 1) throw usageError(`${flag} takes NAME=VALUE.`);
    entries.set(keyOf(pair.slice(0, at)), [pair.slice(0, at), pair.slice(at + 1)]);
  }
  return Object.fromEntries(entries.values());
}

const limit = (given: number | false | undefined) => (given === false ? null : given);

/** What the options don't mention is left out, or kept from `current` within a list. */
export const allowancesOf = (options: AllowanceOptions, current: Server | undefined) => ({
  session: options.session,
  elicitation: options.elicitation,
  instructions: options.instructions,
  apps: options.apps,
  resourceLinks: options.resourceLinks,
  query: entriesOf('query', current?.query, options.query, options.removeQuery),
  headers: entriesOf('header', current?.headers, options.plainHeader, options.removePlainHeader),
  maxCallSeconds: limit(options.maxCallSeconds),
  maxMessageBytes: limit(options.maxMessageBytes),
});
