import { differing } from '../changes.js';
import { conflict, notFound, Refusal, slugTaken } from '../refusal.js';
import { accessWith, requirePerson, type Asker } from './access.js';
import { isLastOwner, type WaysIn } from './getting-in.js';
import {
  mayOnPlatform,
  permissionOver,
  requireInTeam,
  teamArchived,
  teamRole,
  type TeamPermission,
} from './permissions.js';
import {
  requireServiceAccount,
  type ServiceAccount,
  type Team,
  type TeamEvent,
  type TeamRole,
  type TeamSettings,
} from './team.js';

const MAX_SERVICE_ACCOUNTS = 200;

/** Judges by the state that is decided on, so two admins cannot remove each other at once. */
export function permitted(team: Team | undefined, asker: Asker, permission: TeamPermission): Team {
  if (team === undefined) throw notFound('team');
  return requireInTeam(accessWith(asker.access, team), asker.actor, team.slug, permission);
}

export function requireInService({ archived, slug }: Team) {
  if (archived) throw teamArchived(slug);
}

export function requireAnotherOwner(team: Team, asker: Asker, ways: WaysIn, person: string) {
  if (!isLastOwner(team, asker, ways, person)) return;
  const { slug, owners, archived } = team;
  const why =
    owners.size === 1
      ? `That is the last owner of the team "${slug}".`
      : `No other owner of the team "${slug}" can get in: each is suspended, or is not signed in ` +
        'and has no management token.';
  const first = archived ? 'Restore the team and appoint' : 'Appoint';
  throw conflict('last_owner', `${why} ${first} another owner first.`, { team: slug });
}

export function createTeam(
  team: Team | undefined,
  data: { slug: string; name: string; owner: string },
): TeamEvent[] {
  if (team) throw slugTaken(data.slug);
  return [{ type: 'TeamCreated', data }];
}

export function changeTeam(
  state: Team | undefined,
  asker: Asker,
  wanted: Partial<TeamSettings>,
): TeamEvent[] {
  const team = permitted(state, asker, 'manage_team');
  requireInService(team);
  const data = differing<TeamSettings>({ approveCosmetic: false, ...team }, wanted);
  return Object.keys(data).length > 0 ? [{ type: 'TeamChanged', data }] : [];
}

export function setArchived(state: Team | undefined, asker: Asker, archived: boolean): TeamEvent[] {
  if (permitted(state, asker, 'manage_team').archived === archived) return [];
  return [{ type: archived ? 'TeamArchived' : 'TeamRestored', data: {} }];
}

/** Only a platform admin puts somebody in a team unasked. The team's own admins invite. */
export function setRole(
  state: Team | undefined,
  asker: Asker,
  ways: WaysIn,
  person: string,
  role: TeamRole,
): TeamEvent[] {
  const current = state && teamRole(state, person);
  const team = permitted(state, asker, permissionOver(current, role));
  if (current === undefined && !mayOnPlatform(asker.access, asker.actor, 'manage_platform')) {
    throw new Refusal('not_found', 'not_found', 'There is no such member. Invite them first.');
  }
  requirePerson(asker.access, person);
  if (current === role) return [];
  requireAnotherOwner(team, asker, ways, person);
  return [{ type: 'MemberRoleSet', data: { person, role } }];
}

/** Removes a member with no check of permission, as erasing a person does in any team. */
export function dropMember(
  team: Team | undefined,
  asker: Asker,
  ways: WaysIn,
  person: string,
): TeamEvent[] {
  if (team === undefined || teamRole(team, person) === undefined) return [];
  requireAnotherOwner(team, asker, ways, person);
  return [{ type: 'MemberRemoved', data: { person } }];
}

/** Anybody may remove themselves. */
export function removeMember(
  state: Team | undefined,
  asker: Asker,
  ways: WaysIn,
  person: string,
): TeamEvent[] {
  const current = state && teamRole(state, person);
  const team = permitted(state, asker, person === asker.actor ? 'read' : permissionOver(current));
  requireInService(team);
  if (current === undefined) throw notFound('member');
  return dropMember(team, asker, ways, person);
}

export function createServiceAccount(
  state: Team | undefined,
  asker: Asker,
  data: ServiceAccount,
): TeamEvent[] {
  const { serviceAccounts } = permitted(state, asker, 'manage_accounts');
  if (serviceAccounts.some(({ name }) => name.toLowerCase() === data.name.toLowerCase())) {
    throw conflict('name_taken', 'The team has a service account of that name. Choose another.');
  }
  if (serviceAccounts.length >= MAX_SERVICE_ACCOUNTS) {
    throw conflict('limit_reached', `A team has at most ${MAX_SERVICE_ACCOUNTS} service accounts.`);
  }
  return [{ type: 'ServiceAccountCreated', data }];
}

export function deleteServiceAccount(
  state: Team | undefined,
  asker: Asker,
  id: string,
): TeamEvent[] {
  requireServiceAccount(permitted(state, asker, 'manage_accounts'), id);
  return [{ type: 'ServiceAccountDeleted', data: { id } }];
}
