import { differing } from '../changes.js';
import { conflict, notFound, Refusal, slugTaken } from '../refusal.js';
import { accessWith, requirePerson, type Asker } from './access.js';
import {
  mayOnPlatform,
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

/** The permission that is needed to give or to take away any of `roles`. */
export const permissionOver = (...roles: (TeamRole | undefined)[]): TeamPermission =>
  roles.includes('owner') ? 'manage_owners' : 'manage_members';

export function requireInService({ archived, slug }: Team) {
  if (archived) throw teamArchived(slug);
}

export const isLastOwner = ({ owners }: Team, person: string) =>
  owners.size === 1 && owners.has(person);

export function requireAnotherOwner(team: Team, person: string) {
  if (!isLastOwner(team, person)) return;
  const { slug } = team;
  const message = `That is the last owner of the team "${slug}". Appoint another one first.`;
  throw conflict('last_owner', message, { team: slug });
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
  const data = differing<TeamSettings>(team, wanted);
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
  requireAnotherOwner(team, person);
  return [{ type: 'MemberRoleSet', data: { person, role } }];
}

/** Removes a member with no check of permission, as erasing a person does in any team. */
export function dropMember(team: Team | undefined, person: string): TeamEvent[] {
  if (team === undefined || teamRole(team, person) === undefined) return [];
  requireAnotherOwner(team, person);
  return [{ type: 'MemberRemoved', data: { person } }];
}

/** Anybody may remove themselves. */
export function removeMember(state: Team | undefined, asker: Asker, person: string): TeamEvent[] {
  const current = state && teamRole(state, person);
  const team = permitted(state, asker, person === asker.actor ? 'read' : permissionOver(current));
  requireInService(team);
  if (current === undefined) throw notFound('member');
  return dropMember(team, person);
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
