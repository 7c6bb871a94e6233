import { Argument, Option, type Command } from 'commander';
import type { invitationSchema, memberSchema } from '../api/access/schemas.js';
import { ApiError, path, type Answer } from './api-client.js';
import type { Cli } from './cli.js';
import { CliError, EXIT } from './exit.js';
import { examples } from './options.js';
import { findPerson, pick } from './people.js';
import { table, type Columns } from './table.js';
import { shortTime } from './text.js';

type Member = Answer<typeof memberSchema>;
type Invitation = Answer<typeof invitationSchema>;

const ROLES = ['member', 'editor', 'admin', 'owner'] satisfies Member['role'][];

const MEMBER_COLUMNS: Columns<Member> = {
  name: ({ name }) => name,
  email: ({ email }) => email,
  role: ({ role }) => role,
  status: ({ status }) => status,
  id: ({ id }) => id,
};

const INVITATION_COLUMNS: Columns<Invitation> = {
  id: ({ id }) => id,
  team: ({ team }) => team,
  email: ({ email }) => email,
  role: ({ role }) => role,
  from: ({ invitedBy }) => invitedBy.name,
  expires: ({ expiresAt }) => shortTime(expiresAt),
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
      cli.showList(await membersOf(cli, team), MEMBER_COLUMNS, 'No members.'),
    );

  members
    .command('set <team> <person>')
    .description("set a member's role; a platform admin can also add a member so")
    .addArgument(new Argument('<role>').choices(ROLES))
    .action(async (team: string, wanted: string, role: string) => {
      const { id } = await memberOrNewcomer(cli, team, wanted);
      const route = path`/teams/${team}/members/${id}`;
      const { members: all } = await cli.api.put<{ members: Member[] }>(route, { role });
      cli.showList(all, MEMBER_COLUMNS, 'No members.');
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

export function invitationCommands(program: Command, cli: Cli) {
  const invitations = program
    .command('invitations')
    .description('invite people to a team, and answer invitations')
    .addHelpText('after', examples('invitations send docs editor@example.com --role editor'));

  invitations
    .command('send <team> <email>')
    .description('invite a person, who finds it under "invitations list"; no mail is sent')
    .addOption(new Option('--role <role>', 'their role').choices(ROLES).default('member'))
    .action(async (team: string, email: string, { role }: { role: string }) => {
      const route = path`/teams/${team}/invitations`;
      const invitation = await cli.api.post<Invitation>(route, { email, role });
      cli.show(invitation, () => table([invitation], INVITATION_COLUMNS));
    });

  invitations
    .command('list [team]')
    .description("list the open invitations to you, or a team's")
    .action(async (team: string | undefined) => {
      const route = team === undefined ? '/invitations' : path`/teams/${team}/invitations`;
      cli.showList(await cli.api.list<Invitation>(route), INVITATION_COLUMNS, 'No invitations.');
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
