import { Argument, type Command } from 'commander';
import { TEAM_ROLES } from '../../../domain/access/team.js';
import type { memberSchema } from '../../api/access/schemas.js';
import { ApiError, path, type Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT } from '../exit.js';
import { findPerson, pick } from '../lookup.js';
import { examples } from '../options.js';
import type { Columns } from '../output/table.js';

type Member = Answer<typeof memberSchema>;

const COLUMNS: Columns<Member> = {
  name: ({ name }) => name,
  email: ({ email }) => email,
  role: ({ role }) => role,
  status: ({ status }) => status,
  id: ({ id }) => id,
};

const membersOf = (cli: Cli, team: string) => cli.api.list<Member>(path`/teams/${team}/members`);

/** Only those with a platform role may look beyond the team's members. */
async function memberOrNewcomer(cli: Cli, team: string, wanted: string) {
  const members = await membersOf(cli, team);
  try {
    return pick(members, wanted, 'member');
  } catch (error) {
    if (!(error instanceof CliError) || error.exitCode !== EXIT.notFound) throw error;
    const hint = `To bring them in: mcp-ledger invitations send ${team} EMAIL`;
    return findPerson(cli, wanted).catch((refusal: unknown) => {
      throw refusal instanceof ApiError
        ? new CliError(EXIT.notFound, error.message, hint)
        : refusal;
    });
  }
}

export function memberCommands(program: Command, cli: Cli) {
  const members = program
    .command('members')
    .description("manage a team's members")
    .addHelpText('after', examples('members set docs editor@example.com editor'));

  members
    .command('list <team>')
    .description('list the members')
    .action(async (team: string) =>
      cli.showList(await membersOf(cli, team), COLUMNS, 'No members.'),
    );

  members
    .command('set <team> <person>')
    .description("set a member's role; a platform admin can also add a member so")
    .addArgument(new Argument('<role>').choices(TEAM_ROLES))
    .action(async (team: string, wanted: string, role: string) => {
      const { id } = await memberOrNewcomer(cli, team, wanted);
      const route = path`/teams/${team}/members/${id}`;
      const { members: all } = await cli.api.put<{ members: Member[] }>(route, { role });
      cli.showList(all, COLUMNS, 'No members.');
    });

  members
    .command('remove <team> <person>')
    .description('remove a member')
    .action(async (team: string, wanted: string) => {
      const { id, name } = pick(await membersOf(cli, team), wanted, 'member');
      await cli.api.delete(path`/teams/${team}/members/${id}`);
      cli.show({ removed: id }, () => [`Removed ${name} from ${team}.`]);
    });

  members
    .command('leave <team>')
    .description('leave a team yourself')
    .action(async (team: string) => {
      await cli.api.post(path`/teams/${team}/leave`);
      cli.show({ left: team }, () => [`You have left ${team}.`]);
    });
}
