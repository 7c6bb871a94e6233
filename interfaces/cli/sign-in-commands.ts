import type { Command } from 'commander';
import type { z } from 'zod';
import { ANY_ADMIN } from '../../domain/sign-in/link.js';
import type { signInLinkSchema } from '../api/sign-in/sign-in-routes.js';
import type { Cli } from './cli.js';
import { CliError, EXIT, usageError } from './exit.js';
import { examples } from './options.js';

type SignInLink = z.output<typeof signInLinkSchema>;

async function fromHost({ env }: Cli, person: string) {
  const { hostSignInLink, StartupError } = await import('../root/sign-in-links.js');
  return hostSignInLink(env, person).catch((error: unknown) => {
    if (!(error instanceof StartupError)) throw error;
    throw new CliError(EXIT.failed, error.message.replaceAll('\n', ' '));
  });
}

async function idOf({ api }: Cli, person: string) {
  if (!person.includes('@')) return person;
  const found = await api.list<{ id: string; email?: string }>('/people', { q: person }, Infinity);
  const id = found.find(({ email }) => email?.toLowerCase() === person)?.id;
  if (id === undefined) throw new CliError(EXIT.notFound, `Nobody has the address ${person}.`);
  return id;
}

async function fromApi(cli: Cli, person: string | undefined) {
  const owner = person === undefined ? '/me' : `/people/${await idOf(cli, person)}`;
  return cli.api.post<SignInLink>(`${owner}/sign-in-link`);
}

export function signInCommands(program: Command, cli: Cli) {
  program
    .command('sign-in-link [person]')
    .summary('make a one-time link that signs a browser in')
    .description(
      'Make a one-time link that signs a browser in: as yourself, or as the person with that ' +
        'email address or id. With --host it needs no token: run it where mcp-ledger runs, with ' +
        'the settings of "serve". It is then for a platform admin unless you name a person.',
    )
    .option('--host', 'write to the storage instead of calling the API')
    .addHelpText(
      'after',
      examples('sign-in-link', 'sign-in-link editor@example.com', 'sign-in-link --host'),
    )
    .action(async (given: string | undefined, { host }: { host?: true }) => {
      const person = given?.trim().toLowerCase();
      if (person !== undefined && !/^(\S+@\S+|[\da-f-]{36})$/.test(person)) {
        throw usageError('Name the person by their email address or their id.');
      }
      const link = await (host ? fromHost(cli, person ?? ANY_ADMIN) : fromApi(cli, person));
      cli.show(link, () => [link.url]);
      if (!cli.json) cli.terminal.note([`It works once, until ${link.expiresAt}.`]);
    });
}
