import { Option, type Command } from 'commander';
import type { teamSchema } from '../api/access/schemas.js';
import { path, type Answer } from './api-client.js';
import type { Cli } from './cli.js';
import { examples, yesOption, type Yes } from './options.js';
import { accountRoute, findPerson, type Known } from './people.js';
import { table, type Columns } from './table.js';

type Team = Answer<typeof teamSchema>;

const COLUMNS: Columns<Team> = {
  team: ({ slug }) => slug,
  name: ({ name }) => name,
  members: ({ memberCount }) => memberCount,
  'your role': ({ role }) => role ?? undefined,
  policy: ({ effectivePublishingPolicy }) => effectivePublishingPolicy,
  status: ({ archived }) => (archived ? 'archived' : 'active'),
};

const ACCOUNT_COLUMNS: Columns<Known> = { name: ({ name }) => name, id: ({ id }) => id };

export const policyOption = (...more: string[]) =>
  new Option('--policy <policy>', 'who approves what is published').choices([
    'approval_required',
    'self_publish',
    ...more,
  ]);

export function teamCommands(program: Command, cli: Cli) {
  const teams = program
    .command('teams')
    .description('manage teams, which own servers')
    .addHelpText(
      'after',
      examples('teams create platform', 'teams edit docs --policy self_publish'),
    );
  const show = (team: Team) => cli.show(team, () => table([team], COLUMNS));

  teams
    .command('list')
    .description('list the teams that you may read')
    .action(async () => cli.showList(await cli.api.list<Team>('/teams'), COLUMNS, 'No teams.'));

  teams
    .command('create <slug>')
    .description('create a team')
    .option('--name <name>', 'its name, for people')
    .option('--owner <person>', 'its first owner, if not you')
    .action(async (slug: string, options: { name?: string; owner?: string }) => {
      const owner = options.owner && (await findPerson(cli, options.owner)).id;
      show(await cli.api.post<Team>('/teams', { slug, name: options.name ?? slug, owner }));
    });

  teams
    .command('edit <team>')
    .description('rename a team, or give it a publishing policy of its own')
    .option('--name <name>', 'its name, for people')
    .addOption(policyOption('inherit'))
    .action(async (slug: string, { name, policy }: { name?: string; policy?: string }) => {
      const publishingPolicy = policy === 'inherit' ? null : policy;
      show(await cli.api.patch<Team>(path`/teams/${slug}`, { name, publishingPolicy }));
    });

  teams
    .command('archive <team>')
    .description('make a team read-only, and take its servers and gateways out of service')
    .addOption(yesOption())
    .action(async (slug: string, { yes }: Yes) => {
      await cli.confirm(`Take all servers and gateways of ${slug} out of service?`, yes);
      show(await cli.api.post<Team>(path`/teams/${slug}/archive`));
    });

  teams
    .command('restore <team>')
    .description('bring an archived team back into service')
    .action(async (slug: string) => show(await cli.api.post<Team>(path`/teams/${slug}/restore`)));
}

export function accountCommands(program: Command, cli: Cli) {
  const accounts = program
    .command('accounts')
    .description("manage a team's service accounts, which hold gateway keys")
    .addHelpText(
      'after',
      examples(
        'accounts create support triage',
        'keys create prod --team support --account triage',
      ),
    );

  accounts
    .command('list <team>')
    .description('list service accounts')
    .action(async (team: string) => {
      const all = await cli.api.list<Known>(path`/teams/${team}/service-accounts`);
      cli.showList(all, ACCOUNT_COLUMNS, 'No service accounts.');
    });

  accounts
    .command('create <team> <name>')
    .description('create a service account')
    .action(async (team: string, name: string) => {
      const account = await cli.api.post<Known>(path`/teams/${team}/service-accounts`, { name });
      cli.show(account, () => table([account], ACCOUNT_COLUMNS));
    });

  accounts
    .command('delete <team> <name>')
    .description('delete a service account and revoke its keys')
    .addOption(yesOption())
    .action(async (team: string, name: string, { yes }: Yes) => {
      const route = await accountRoute(cli, team, name);
      await cli.confirm(`Delete ${name} and revoke its keys?`, yes);
      await cli.api.delete(route);
      cli.show({ deleted: name }, () => [`Deleted ${name}.`]);
    });
}
