import { TEAM_ROLES, type TeamRole } from '../../../domain/access/team.js';
import type { Invitation } from '../../client/types.js';
import type { Cli } from '../cli.js';
import type { Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { shortTime } from '../output/text.js';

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
    .examples('invitations send docs editor@example.com --role editor');

  invitations
    .command('send <team> <email>')
    .description('invite a person, who finds it under "invitations list"; no mail is sent')
    .choice('--role <role>', 'their role', TEAM_ROLES, 'member')
    .action(async (team: string, email: string, body: { role: TeamRole }) => {
      const input = { team, body: { ...body, email } };
      cli.showRow(await cli.api.post('/teams/{team}/invitations', input), COLUMNS);
    });

  invitations
    .command('list [team]')
    .description("list the open invitations to you, or a team's")
    .action(async (team: string | undefined) => {
      const open = await (team === undefined
        ? cli.api.list('/invitations')
        : cli.api.list('/teams/{team}/invitations', { team }));
      cli.showList(open, COLUMNS, 'No invitations.');
    });

  for (const [verb, done] of [
    ['accept', 'accepted'],
    ['decline', 'declined'],
  ] as const) {
    invitations
      .command(`${verb} <id>`)
      .description(`${verb} an invitation to you`)
      .action(async (id: string) => {
        await cli.api.post(`/invitations/{id}/${verb}`, { id });
        cli.show({ [done]: id }, () => [`The invitation is ${done}.`]);
      });
  }

  invitations
    .command('revoke <team> <id>')
    .description('take an invitation back')
    .action(async (team: string, id: string) => {
      await cli.api.delete('/teams/{team}/invitations/{id}', { team, id });
      cli.show({ revoked: id }, () => ['The invitation is revoked.']);
    });
}
