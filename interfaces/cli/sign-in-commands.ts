import type { Command } from 'commander';
import { ANY_ADMIN } from '../../domain/sign-in/link.js';
import type { clientGrantSchema } from '../api/access/schemas.js';
import type { signInLinkSchema } from '../api/sign-in/sign-in-routes.js';
import { path, type Answer } from './api-client.js';
import type { Cli } from './cli.js';
import { CREDENTIAL_COLUMNS, revokeCommand } from './credential-commands.js';
import { usageError } from './exit.js';
import { explain } from './explain.js';
import { examples } from './options.js';
import { findPerson } from './people.js';
import { shortTime } from './text.js';

type SignInLink = Answer<typeof signInLinkSchema>;

async function fromHost({ env }: Cli, given: string | undefined) {
  const person = given?.trim() ?? ANY_ADMIN;
  if (given !== undefined && !/^(\S+@\S+|[\da-f-]{36})$/i.test(person)) {
    throw usageError('With --host, name the person by their email address or their id.');
  }
  const { hostSignInLink } = await import('../root/sign-in-links.js');
  return hostSignInLink(env, person).catch(explain);
}

const ownerRoute = async (cli: Cli, person: string | undefined, own: string) =>
  person === undefined ? own : path`/people/${(await findPerson(cli, person)).id}`;

const fromApi = async (cli: Cli, person: string | undefined) =>
  cli.api.post<SignInLink>(`${await ownerRoute(cli, person, '/me')}/sign-in-link`);

function grantCommands(program: Command, cli: Cli) {
  const grants = program
    .command('client-grants')
    .description('manage the MCP clients that people have allowed to use a gateway');
  const route = async (person?: string) => `${await ownerRoute(cli, person, '')}/client-grants`;

  grants
    .command('list')
    .description("list your client grants, or somebody else's")
    .option('--person <email>', "this person's")
    .action(async ({ person }: { person?: string }) =>
      cli.showList(
        await cli.api.list<Answer<typeof clientGrantSchema>>(await route(person)),
        { ...CREDENTIAL_COLUMNS, gateway: ({ gateway }) => gateway },
        'No client grants.',
      ),
    );
  revokeCommand(grants, cli, 'client grant', '/client-grants');
}

export function signInCommands(program: Command, cli: Cli) {
  grantCommands(program, cli);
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
    .action(async (person: string | undefined, { host }: { host?: true }) => {
      const link = await (host ? fromHost : fromApi)(cli, person);
      cli.show(link, () => [link.url]);
      if (!cli.json) cli.terminal.note([`It works once, until ${shortTime(link.expiresAt)}.`]);
    });
}
