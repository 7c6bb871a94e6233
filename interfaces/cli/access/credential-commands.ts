import type { Command } from 'commander';
import { CREDENTIAL_DAYS } from '../../../domain/access/credential.js';
import type { clientGrantSchema, credentialSchema, meSchema } from '../../api/access/schemas.js';
import { ENROL, path, type Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { usageError } from '../exit.js';
import { accountRoute, personRoute } from '../lookup.js';
import { examples, wholeNumber } from '../options.js';
import { fields, type Columns } from '../output/table.js';
import { paint, shortTime } from '../output/text.js';

type Credential = Answer<typeof credentialSchema>;
type Kind = keyof typeof NOUNS;

interface Holder {
  readonly person?: string;
  readonly account?: string;
  readonly team?: string;
}

const NOUNS = { key: 'gateway key', token: 'management token' } as const;

const COLUMNS: Columns<Credential> = {
  id: ({ id }) => id,
  name: ({ name }) => name,
  status: ({ status }) => paint(status === 'active' ? 'green' : 'dim', status),
  created: ({ createdAt }) => shortTime(createdAt),
  expires: ({ expiresAt }) => shortTime(expiresAt),
};

/** Only the secret goes to stdout, so that `KEY=$(mcp-ledger keys create ...)` works. */
function showOnce(cli: Cli, kind: Kind, made: Credential & Partial<Record<Kind, string>>) {
  const until = shortTime(made.expiresAt);
  cli.terminal.note([`The ${NOUNS[kind]} ${made.id} lasts until ${until}. It is shown only once:`]);
  cli.show(made, () => [made[kind] ?? '']);
}

async function routeOf(cli: Cli, list: string, { person, account, team }: Holder) {
  if ((account === undefined) !== (team === undefined)) {
    throw usageError('--account and --team go together.');
  }
  if (account !== undefined && team !== undefined) {
    if (person !== undefined) throw usageError('Give --person or --account, not both.');
    return `${await accountRoute(cli, team, account)}${list}`;
  }
  return person === undefined ? list : `${await personRoute(cli, person)}${list}`;
}

function commandsOfKind(parent: Command, cli: Cli, kind: Kind) {
  const noun = NOUNS[kind];
  const list = `/${kind}s`;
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
    .addHelpText('after', examples(`${kind}s create laptop --days 30`))
    .action(
      async (name: string, { days: expiresInDays, ...holder }: Holder & { days?: number }) => {
        const route = await routeOf(cli, list, holder);
        showOnce(cli, kind, await cli.api.post<Credential>(route, { name, expiresInDays }));
      },
    );

  command('list')
    .description(`list your ${noun}s, or somebody else's`)
    .option('--person <email>', "this person's")
    .action(async (holder: Holder) => {
      const credentials = await cli.api.list<Credential>(await routeOf(cli, list, holder));
      cli.showList(credentials, COLUMNS, `No ${noun}s.`);
    });

  revokeCommand(parent, cli, noun, list);
}

function revokeCommand(parent: Command, cli: Cli, noun: string, route: string) {
  parent
    .command('revoke <id>')
    .description(`stop a ${noun} from working, at once`)
    .action(async (id: string) => {
      await cli.api.delete(route + path`/${id}`);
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
  const list = '/client-grants';
  const grants = program
    .command('client-grants')
    .description('manage the MCP clients that people have allowed to use a gateway');

  grants
    .command('list')
    .description("list your client grants, or somebody else's")
    .option('--person <email>', "this person's")
    .action(async (holder: Holder) =>
      cli.showList(
        await cli.api.list<Answer<typeof clientGrantSchema>>(await routeOf(cli, list, holder)),
        { ...COLUMNS, gateway: ({ gateway }) => gateway },
        'No client grants.',
      ),
    );

  revokeCommand(grants, cli, 'client grant', list);
}

export function tokenCommands(program: Command, cli: Cli) {
  program
    .command('whoami')
    .description('show whose token is in use, and their roles')
    .action(async () => {
      const me = await cli.api.get<Answer<typeof meSchema>>('/me');
      cli.show(me, () =>
        fields({
          Name: me.name,
          Email: me.email,
          Id: me.id,
          'Platform role': me.platformRole ?? 'none',
          Teams: me.teams.map(({ slug, role }) => `${slug} (${role})`).join(', ') || 'none',
          Installation: cli.api.origin,
        }),
      );
    });

  program
    .command('enrol')
    .description('exchange an enrolment code, read from stdin, for your management token')
    .option('--code-env <variable>', 'read the code from this variable instead')
    .action(async ({ codeEnv }: { codeEnv?: string }) => {
      const code = await cli.secret('the enrolment code', codeEnv);
      showOnce(cli, 'token', await cli.api.post<Credential>(ENROL, { code }));
    });

  const tokens = program.command('tokens').description('manage tokens for this CLI and the API');
  commandsOfKind(tokens, cli, 'token');
}
