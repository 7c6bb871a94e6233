import { Argument } from 'commander';
import { TEAM_ROLES } from '../../../domain/access/team.js';
import type { Member } from '../../client/types.js';
import { ApiError } from '../api-client.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT } from '../exit.js';
import { findPerson, pick } from '../lookup.js';
import type { Command } from '../options.js';
import type { Columns } from '../output/table.js';

const COLUMNS: Columns<Member> = {
  name: ({ name }) => name,
  email: ({ email }) => email,
  role: ({ role }) => role,
  status: ({ status }) => status,
  id: ({ id }) => id,
};

const membersOf = (cli: Cli, team: string) => cli.api.list('/teams/{team}/members', { team });

/** Looks among the members first, since only a platform role may list other people. */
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
    .examples('members set docs editor@example.com editor');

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
    .action(async (team: string, wanted: string, role: Member['role']) => {
      const { id } = await memberOrNewcomer(cli, team, wanted);
      const body = { role };
      const changed = await cli.api.put('/teams/{team}/members/{id}', { team, id, body });
      cli.showList(changed.members, COLUMNS, 'No members.');
    });

  members
    .command('remove <team> <person>')
    .description('remove a member')
    .action(async (team: string, wanted: string) => {
      const { id, name } = pick(await membersOf(cli, team), wanted, 'member');
      await cli.api.delete('/teams/{team}/members/{id}', { team, id });
      cli.show({ removed: id }, () => [`Removed ${name} from ${team}.`]);
    });

  members
    .command('leave <team>')
    .description('leave a team yourself')
    .action(async (team: string) => {
      await cli.api.post('/teams/{team}/leave', { team });
      cli.show({ left: team }, () => [`You have left ${team}.`]);
    });
}
