import { Argument } from 'commander';
import { TEAM_ROLES } from '../../../domain/access/team.js';
import type { Invitation, Member, ServiceAccount } from '../../client/types.js';
import { ApiError } from '../api-client.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, notFound } from '../exit.js';
import { findAccount, findPerson, pick } from '../lookup.js';
import type { Command } from '../options.js';
import { plainColumns, type Columns } from '../output/table.js';
import { shortTime } from '../output/text.js';
import {
  afterSaying,
  keysQuery,
  noteWarnings,
  withDryRun,
  withKeyOffer,
  type ImpactOptions,
} from './consequences.js';

const MEMBER_COLUMNS = plainColumns<Member>('name', 'email', 'role', 'status', 'id');

const INVITATION_COLUMNS: Columns<Invitation> = {
  ...plainColumns('id', 'team', 'email', 'role'),
  from: ({ invitedBy }) => invitedBy.name,
  expires: ({ expiresAt }) => shortTime(expiresAt),
  status: ({ status }) => status.replace('_', ' '),
};

const ACCOUNT_COLUMNS = plainColumns<ServiceAccount>('name', 'id');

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
      throw refusal instanceof ApiError ? notFound(error.message, hint) : refusal;
    });
  }
}

/** The commands for who belongs to a team: its members, invitations and service accounts. */
export function memberCommands(program: Command, cli: Cli) {
  const members = program
    .define('members', "manage a team's members")
    .examples('members set docs editor@example.com editor');

  members.define('list <team>', 'list the members').action(async (team: string) => {
    cli.showList(await membersOf(cli, team), MEMBER_COLUMNS, 'No members.');
    noteWarnings(cli, await cli.api.get('/teams/{team}', { team, members: 'false' }));
  });

  members
    .define('set <team> <person>', "set a member's role; a platform admin can also add a member so")
    .addArgument(new Argument('<role>').choices(TEAM_ROLES))
    .action(async (team: string, wanted: string, role: Member['role']) => {
      const { id } = await memberOrNewcomer(cli, team, wanted);
      const body = { role };
      const changed = await cli.api.put('/teams/{team}/members/{id}', { team, id, body });
      cli.showList(changed.members, MEMBER_COLUMNS, 'No members.');
      noteWarnings(cli, changed);
    });

  const impactOf = (team: string, id: string) =>
    cli.api.get('/teams/{team}/members/{id}/impact', { team, id });

  withKeyOffer(members.define('remove <team> <person>', 'remove a member')).action(
    async (team: string, wanted: string, options: ImpactOptions) => {
      const { id, name } = pick(await membersOf(cli, team), wanted, 'member');
      await afterSaying(cli, impactOf(team, id), options, async () => {
        await cli.api.delete('/teams/{team}/members/{id}', { team, id, ...keysQuery(options) });
        cli.show({ removed: id }, () => [`Removed ${name} from ${team}.`]);
      });
    },
  );

  withDryRun(members.define('leave <team>', 'leave a team yourself')).action(
    async (team: string, options: ImpactOptions) => {
      const { id } = await cli.api.get('/me');
      await afterSaying(cli, impactOf(team, id), options, async () => {
        await cli.api.post('/teams/{team}/leave', { team });
        cli.show({ left: team }, () => [`You have left ${team}.`]);
      });
    },
  );

  const invitations = program
    .define('invitations', 'invite people to a team, and answer invitations')
    .examples('invitations send docs editor@example.com --role editor');

  invitations
    .command('send <team> <email>')
    .description('invite a person, who finds it under "invitations list"; no mail is sent')
    .choice('--role <role>', 'their role', TEAM_ROLES, 'member')
    .action(async (team: string, email: string, { role }: Pick<Member, 'role'>) => {
      const sent = await cli.api.post('/teams/{team}/invitations', { team, body: { role, email } });
      cli.showRow(sent, INVITATION_COLUMNS);
    });

  invitations
    .define('list [team]', "list the open invitations to you, or a team's")
    .action(async (team: string | undefined) => {
      const open = await (team === undefined
        ? cli.api.list('/invitations')
        : cli.api.list('/teams/{team}/invitations', { team }));
      cli.showList(open, INVITATION_COLUMNS, 'No invitations.');
    });

  for (const [verb, done] of [
    ['accept', 'accepted'],
    ['decline', 'declined'],
  ] as const) {
    invitations
      .define(`${verb} <id>`, `${verb} an invitation to you`)
      .action(async (id: string) => {
        await cli.api.post(`/invitations/{id}/${verb}`, { id });
        cli.show({ [done]: id }, () => [`The invitation is ${done}.`]);
      });
  }

  invitations
    .define('revoke <team> <id>', 'take an invitation back')
    .action(async (team: string, id: string) => {
      await cli.api.delete('/teams/{team}/invitations/{id}', { team, id });
      cli.show({ revoked: id }, () => ['The invitation is revoked.']);
    });

  const accounts = program
    .define('accounts', "manage a team's service accounts, which hold gateway keys")
    .examples('accounts create support triage', 'keys create prod --team support --account triage');

  accounts.define('list <team>', 'list service accounts').action(async (team: string) => {
    const all = await cli.api.list('/teams/{team}/service-accounts', { team });
    cli.showList(all, ACCOUNT_COLUMNS, 'No service accounts.');
  });

  accounts
    .define('create <team> <name>', 'create a service account')
    .action(async (team: string, name: string) => {
      const made = await cli.api.post('/teams/{team}/service-accounts', { team, body: { name } });
      cli.showRow(made, ACCOUNT_COLUMNS);
    });

  accounts
    .define('delete <team> <name>', 'delete a service account and revoke its keys')
    .confirms()
    .action(async (team: string, name: string) => {
      const { id } = await findAccount(cli, team, name);
      await cli.confirm(`Delete ${name} and revoke its keys?`);
      await cli.api.delete('/teams/{team}/service-accounts/{id}', { team, id });
      cli.show({ deleted: name }, () => [`Deleted ${name}.`]);
    });
}
