import type { Command } from 'commander';
import type { teamSchema } from '../../api/access/schemas.js';
import { path, type Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { findPerson } from '../lookup.js';
import { examples, policyOption, requireChange, yesOption, type Yes } from '../options.js';
import { table, type Columns } from '../output/table.js';

type Team = Answer<typeof teamSchema>;

const COLUMNS: Columns<Team> = {
  team: ({ slug }) => slug,
  name: ({ name }) => name,
  members: ({ memberCount }) => memberCount,
  'your role': ({ role }) => role ?? undefined,
  policy: ({ effectivePublishingPolicy }) => effectivePublishingPolicy,
  status: ({ archived }) => (archived ? 'archived' : 'active'),
};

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
      requireChange({ name, policy });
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
