import { CREDENTIAL_DAYS } from '../../../domain/access/credential.js';
import {
  createCredential,
  listCredentials,
  secretOf,
  type AnyCredential,
  type CredentialKind,
} from '../../client/credentials.js';
import type { NewKey, NewToken } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { usageError } from '../exit.js';
import { findAccount, findPerson } from '../lookup.js';
import { wholeNumber, type Command } from '../options.js';
import { fields, type Columns } from '../output/table.js';
import { paint, shortTime } from '../output/text.js';

type Kind = keyof typeof NOUNS;

interface HolderOptions {
  readonly person?: string;
  readonly account?: string;
  readonly team?: string;
}

const NOUNS = { key: 'gateway key', token: 'management token' } as const;

const COLUMNS: Columns<AnyCredential> = {
  id: ({ id }) => id,
  name: ({ name }) => name,
  status: ({ status }) => paint(status === 'active' ? 'green' : 'dim', status),
  created: ({ createdAt }) => shortTime(createdAt),
  expires: ({ expiresAt }) => shortTime(expiresAt),
};

/** Only the secret goes to stdout, so that `KEY=$(mcp-ledger keys create ...)` works. */
function showOnce(cli: Cli, kind: Kind, made: NewKey | NewToken) {
  const until = shortTime(made.expiresAt);
  cli.terminal.note([`The ${NOUNS[kind]} ${made.id} lasts until ${until}. It is shown only once:`]);
  cli.show(made, () => [secretOf(made)]);
}

async function holderOf(cli: Cli, { person, account, team }: HolderOptions) {
  if ((account === undefined) !== (team === undefined)) {
    throw usageError('--account and --team go together.');
  }
  if (account !== undefined && team !== undefined) {
    if (person !== undefined) throw usageError('Give --person or --account, not both.');
    return { team, id: (await findAccount(cli, team, account)).id };
  }
  return person === undefined ? undefined : { id: (await findPerson(cli, person)).id };
}

function commandsOfKind(parent: Command, cli: Cli, kind: Kind) {
  const noun = NOUNS[kind];
  const command = (name: string) =>
    kind === 'token'
      ? parent.command(name)
      : parent
          .command(name)
          .option('--account <name>', 'of this service account, with --team')
          .option('--team <slug>', "the service account's team");

  command('create <name>')
    .description(`create a ${noun} and print it, this once`)
    .option('--days <days>', `how long it lasts (default: ${CREDENTIAL_DAYS.default})`, wholeNumber)
    .examples(`${kind}s create laptop --days 30`)
    .action(async (name: string, { days, ...holder }: HolderOptions & { days?: number }) => {
      const body = { name, expiresInDays: days };
      showOnce(cli, kind, await createCredential(cli.api, kind, body, await holderOf(cli, holder)));
    });

  command('list')
    .description(`list your ${noun}s, or somebody else's`)
    .option('--person <email>', "this person's")
    .action(async (holder: HolderOptions) => {
      const all = await listCredentials(cli.api, kind, await holderOf(cli, holder));
      cli.showList(all, COLUMNS, `No ${noun}s.`);
    });

  revokeCommand(parent, cli, noun, kind);
}

function revokeCommand(parent: Command, cli: Cli, noun: string, kind: CredentialKind) {
  parent
    .command('revoke <id>')
    .description(`stop a ${noun} from working, at once`)
    .action(async (id: string) => {
      await cli.api.delete(`/${kind}s/{id}`, { id });
      cli.show({ revoked: id }, () => [`Revoked ${id}.`]);
    });
}

export function keyCommands(program: Command, cli: Cli) {
  const keys = program
    .command('keys')
    .description('manage the keys with which agents use gateways');
  commandsOfKind(keys, cli, 'key');
}

export function grantCommands(program: Command, cli: Cli) {
  const grants = program
    .command('client-grants')
    .description('manage the MCP clients that people have allowed to use a gateway');

  grants
    .command('list')
    .description("list your client grants, or somebody else's")
    .option('--person <email>', "this person's")
    .action(async (holder: HolderOptions) => {
      const all = await listCredentials(cli.api, 'client-grant', await holderOf(cli, holder));
      cli.showList(all, { ...COLUMNS, gateway: ({ gateway }) => gateway }, 'No client grants.');
    });

  revokeCommand(grants, cli, 'client grant', 'client-grant');
}

export function tokenCommands(program: Command, cli: Cli) {
  program
    .command('whoami')
    .description('show whose token is in use, and their roles')
    .action(async () =>
      cli.show(await cli.api.get('/me'), (me) =>
        fields({
          Name: me.name,
          Email: me.email,
          Id: me.id,
          'Platform role': me.platformRole ?? 'none',
          Teams: me.teams.map(({ slug, role }) => `${slug} (${role})`).join(', ') || 'none',
          Installation: cli.api.origin,
        }),
      ),
    );

  program
    .command('enrol')
    .description('exchange an enrolment code, read from stdin, for your management token')
    .option('--code-env <variable>', 'read the code from this variable instead')
    .action(async ({ codeEnv }: { codeEnv?: string }) => {
      const code = await cli.secret('the enrolment code', codeEnv);
      showOnce(cli, 'token', await cli.api.post('/enrol', { body: { code } }));
    });

  const tokens = program.command('tokens').description('manage tokens for this CLI and the API');
  commandsOfKind(tokens, cli, 'token');
}
