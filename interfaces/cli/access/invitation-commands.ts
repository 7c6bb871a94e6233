import { Option, type Command } from 'commander';
import { TEAM_ROLES } from '../../../domain/access/team.js';
import type { invitationSchema } from '../../api/access/schemas.js';
import { path, type Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { examples } from '../options.js';
import { table, type Columns } from '../output/table.js';
import { shortTime } from '../output/text.js';

type Invitation = Answer<typeof invitationSchema>;

const COLUMNS: Columns<Invitation> = {
  id: ({ id }) => id,
  team: ({ team }) => team,
  email: ({ email }) => email,
  role: ({ role }) => role,
  from: ({ invitedBy }) => invitedBy.name,
  expires: ({ expiresAt }) => shortTime(expiresAt),
};

export function invitationCommands(program: Command, cli: Cli) {
  const invitations = program
    .command('invitations')
    .description('invite people to a team, and answer invitations')
    .addHelpText('after', examples('invitations send docs editor@example.com --role editor'));

  invitations
    .command('send <team> <email>')
    .description('invite a person, who finds it under "invitations list"; no mail is sent')
    .addOption(new Option('--role <role>', 'their role').choices(TEAM_ROLES).default('member'))
    .action(async (team: string, email: string, { role }: { role: string }) => {
      const route = path`/teams/${team}/invitations`;
      const invitation = await cli.api.post<Invitation>(route, { email, role });
      cli.show(invitation, () => table([invitation], COLUMNS));
    });

  invitations
    .command('list [team]')
    .description("list the open invitations to you, or a team's")
    .action(async (team: string | undefined) => {
      const route = team === undefined ? '/invitations' : path`/teams/${team}/invitations`;
      cli.showList(await cli.api.list<Invitation>(route), COLUMNS, 'No invitations.');
    });

  for (const [verb, done] of [
    ['accept', 'accepted'],
    ['decline', 'declined'],
  ] as const) {
    invitations
      .command(`${verb} <id>`)
      .description(`${verb} an invitation to you`)
      .action(async (id: string) => {
        await cli.api.post(path`/invitations/${id}/${verb}`);
        cli.show({ [done]: id }, () => [`The invitation is ${done}.`]);
      });
  }

  invitations
    .command('revoke <team> <id>')
    .description('take an invitation back')
    .action(async (team: string, id: string) => {
      await cli.api.delete(path`/teams/${team}/invitations/${id}`);
      cli.show({ revoked: id }, () => ['The invitation is revoked.']);
    });
}
