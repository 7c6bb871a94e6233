import { ANY_ADMIN } from '../../../domain/sign-in/link.js';
import type { Cli } from '../cli.js';
import { explain, usageError } from '../exit.js';
import { findPerson } from '../lookup.js';
import type { Command } from '../options.js';
import { shortTime } from '../output/text.js';

async function fromHost({ env }: Cli, given: string | undefined) {
  const person = given?.trim() ?? ANY_ADMIN;
  if (given !== undefined && !/^(\S+@\S+|[\da-f-]{36})$/i.test(person)) {
    throw usageError('With --host, name the person by their email address or their id.');
  }
  const { hostSignInLink } = await import('../../root/maintenance.js');
  return hostSignInLink(env, person).catch(explain);
}

async function fromApi(cli: Cli, person: string | undefined) {
  if (person === undefined) return cli.api.post('/me/sign-in-link');
  return cli.api.post('/people/{id}/sign-in-link', { id: (await findPerson(cli, person)).id });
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
    .examples('sign-in-link', 'sign-in-link editor@example.com', 'sign-in-link --host')
    .action(async (person: string | undefined, { host }: { host?: true }) => {
      const link = await (host ? fromHost : fromApi)(cli, person);
      cli.show(link, () => [link.url]);
      if (!cli.json) cli.terminal.note([`It works once, until ${shortTime(link.expiresAt)}.`]);
    });
}
