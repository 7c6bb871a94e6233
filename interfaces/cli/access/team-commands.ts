import type { Team, TeamDetail } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { findPerson } from '../lookup.js';
import { policyOption, requireChange, type Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { afterSaying, noteWarnings, withDryRun, type ImpactOptions } from './consequences.js';

type TeamOptions = {
  name?: string;
  policy?: Team['effectivePublishingPolicy'] | 'inherit';
  approveCosmetic?: boolean;
};

const COLUMNS: Columns<Team> = {
  team: ({ slug }) => slug,
  name: ({ name }) => name,
  members: ({ memberCount }) => memberCount,
  'your role': ({ role }) => role,
  policy: (team) =>
    team.effectivePublishingPolicy + (team.approveCosmetic ? ', cosmetic changes approved' : ''),
  status: ({ archived }) => (archived ? 'archived' : 'active'),
};

export function teamCommands(program: Command, cli: Cli) {
  const teams = program
    .define('teams', 'manage teams, which own servers')
    .examples('teams create platform', 'teams edit docs --policy self_publish');
  function show(team: TeamDetail) {
    cli.showRow(team, COLUMNS);
    noteWarnings(cli, team);
  }

  teams
    .define('list', 'list the teams that you may read')
    .action(async () => cli.showList(await cli.api.list('/teams'), COLUMNS, 'No teams.'));

  teams
    .define('create <slug>', 'create a team')
    .option('--name <name>', 'its name, for people')
    .option('--owner <person>', 'its first owner, if not you')
    .action(async (slug: string, options: { name?: string; owner?: string }) => {
      const owner = options.owner && (await findPerson(cli, options.owner)).id;
      show(await cli.api.post('/teams', { body: { slug, name: options.name ?? slug, owner } }));
    });

  teams
    .define('edit <team>', 'rename a team, or give it policies of its own')
    .option('--name <name>', 'its name, for people')
    .addOption(policyOption('inherit'))
    .option('--approve-cosmetic', 'have the system approve its changes that are wholly cosmetic')
    .option('--no-approve-cosmetic', 'have people review them')
    .action(async (team: string, { policy, ...others }: TeamOptions) => {
      requireChange({ policy, ...others });
      const publishingPolicy = policy === 'inherit' ? null : policy;
      show(await cli.api.patch('/teams/{team}', { team, body: { ...others, publishingPolicy } }));
    });

  withDryRun(teams.command('archive <team>'))
    .description('make a team read-only, and take its servers and gateways out of service')
    .confirms()
    .action((team: string, options: ImpactOptions) =>
      afterSaying(cli, cli.api.get('/teams/{team}/impact', { team }), options, async () => {
        await cli.confirm(`Take all servers and gateways of ${team} out of service?`);
        show(await cli.api.post('/teams/{team}/archive', { team }));
      }),
    );

  teams
    .define('restore <team>', 'bring an archived team back into service')
    .action(async (team: string) => show(await cli.api.post('/teams/{team}/restore', { team })));
}
