import { Option } from 'commander';
import { placeKey, secretPlaces, type SecretPlace } from '../../../domain/server/settings.js';
import type { Server, ServerEdit } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { notFound, usageError } from '../exit.js';
import { hasAny, repeated, type Command } from '../options.js';

export interface SecretOptions {
  /** False for --no-header. */
  readonly header?: string | false;
  readonly headerValueEnv?: string;
  readonly keepHeaderValue?: boolean;
  readonly secretHeader?: string[];
  readonly secretQuery?: string[];
  readonly removeSecretHeader?: string[];
  readonly removeSecretQuery?: string[];
}

/** A secret without a value keeps the stored one. */
type Secret = SecretPlace & { readonly value?: string | undefined };

const listOption = (flags: string, help: string) =>
  new Option(flags, `${help} (repeatable)`).argParser(repeated).conflicts('oauth');

export const withSecrets = (command: Command) =>
  command
    .option('--header <name>', 'send this secret header; its value is read from stdin')
    .option('--header-value-env <variable>', "read the header's value from this variable instead")
    .addOption(
      listOption(
        '--secret-header <name[=VARIABLE]>',
        'one of several secret headers, read from that variable or else from stdin',
      ),
    )
    .addOption(listOption('--secret-query <name[=VARIABLE]>', 'the same, as a query parameter'));

export const withSecretsOff = (command: Command) =>
  command
    .exclusive(
      '--keep-header-value',
      'with --header: rename an only header, keeping the stored value',
      'headerValueEnv',
    )
    .addOption(listOption('--remove-secret-header <name>', 'erase this secret, and keep the rest'))
    .addOption(listOption('--remove-secret-query <name>', 'the same, for a query parameter'))
    .option('--no-header', 'erase every secret header and parameter');

export function editsSecrets(options: SecretOptions) {
  const { header, secretHeader, secretQuery, removeSecretHeader, removeSecretQuery } = options;
  return hasAny({ header, secretHeader, secretQuery, removeSecretHeader, removeSecretQuery });
}

const placesOf = (headers: readonly string[] = [], query: readonly string[] = []) => [
  ...headers.map((name): SecretPlace => ({ name })),
  ...query.map((name): SecretPlace => ({ name, in: 'query' })),
];

/** No message quotes an argument, since a slip may have put a secret there. */
async function readSecrets(cli: Cli, options: SecretOptions) {
  const { header, headerValueEnv, keepHeaderValue } = options;
  if (!header && (headerValueEnv !== undefined || keepHeaderValue)) {
    throw usageError("Give the header's name too, with --header.");
  }
  if (header && header.includes(':')) {
    const hint =
      'Its value is read from stdin, or from the variable that --header-value-env names.';
    throw usageError("--header takes only the header's name.", hint);
  }
  const sources = placesOf(options.secretHeader, options.secretQuery).map((place) => {
    const [, name, variable] = /^([^\s:=]+)(?:=(.*))?$/.exec(place.name) ?? [];
    if (name !== undefined) return { ...place, name, variable };
    throw usageError('A secret is given as NAME, or as NAME=VARIABLE, and never with its value.');
  });
  const isAsked = !!header && !keepHeaderValue;
  const fromStdin = [...sources, ...(isAsked ? [{ variable: headerValueEnv }] : [])].filter(
    ({ variable }) => variable === undefined,
  );
  if (fromStdin.length > 1 && !cli.stdin.isTTY) {
    throw usageError('Only one secret can be read from stdin.', 'Give the rest as NAME=VARIABLE.');
  }
  const value = isAsked ? await cli.secret("the header's value", headerValueEnv) : undefined;
  const further: Secret[] = [];
  for (const { variable, ...place } of sources) {
    further.push({ ...place, value: await cli.secret(`the value of ${place.name}`, variable) });
  }
  return { only: header ? { name: header, value } : undefined, further };
}

/** `--header` replaces a server's only header. Among several secrets it must name one of them. */
function setHeader(secrets: Map<string, Secret>, header: Secret, [first, second]: SecretPlace[]) {
  if (!secrets.has(placeKey(header))) {
    if (second || first?.in === 'query') {
      throw usageError(
        'The server has other secrets, and --header names none of them.',
        'Add one with --secret-header, and erase one with --remove-secret-header or --remove-secret-query.',
      );
    }
    secrets.clear();
  }
  secrets.set(placeKey(header), header);
}

/** Reads the values, and gives the `auth` that they make of a server's. Unnamed secrets stay. */
export async function secretsOf(cli: Cli, options: SecretOptions) {
  const { only, further } = await readSecrets(cli, options);
  return (current: Server['auth'] | undefined): ServerEdit['auth'] => {
    if (!editsSecrets(options)) return undefined;
    const stored = current?.mode === 'header' ? secretPlaces(current) : [];
    const secrets = new Map<string, Secret>(
      stored.map((place) => [placeKey(place), { name: place.name, in: place.in }]),
    );
    for (const place of placesOf(options.removeSecretHeader, options.removeSecretQuery)) {
      if (!secrets.delete(placeKey(place))) {
        throw notFound(`The server has no such secret: "${place.name}".`);
      }
    }
    if (options.header === false) secrets.clear();
    if (only) setHeader(secrets, only, stored);
    for (const secret of further) secrets.set(placeKey(secret), secret);
    const [first, ...more] = secrets.values();
    return first ? { mode: 'header', ...first, more } : { mode: 'none' };
  };
}
