import type { Acting } from '../access/access.js';
import { isLastOwner, type WaysIn } from '../access/getting-in.js';
import { byRank, type Team, type TeamEvent, type TeamRole } from '../access/team.js';

/** Whoever is in `group` at the provider has `role` in `team`. */
export interface GroupRule {
  readonly group: string;
  readonly team: string;
  readonly role: TeamRole;
}

/** The highest role that `groups` give in each team. */
export function rolesFor(rules: readonly GroupRule[], groups: readonly string[]) {
  const lowestFirst = rules
    .filter(({ group }) => groups.includes(group))
    .sort((a, b) => byRank(a.role, b.role));
  return new Map(lowestFirst.map(({ team, role }) => [team, role]));
}

/** Makes a membership follow the groups, short of leaving a team without an owner who can get in. */
export function followGroups(
  team: Team | undefined,
  asker: Acting,
  ways: WaysIn,
  person: string,
  role: TeamRole | undefined,
): TeamEvent[] {
  if (team === undefined || team.members.get(person) === role) return [];
  if (isLastOwner(team, asker, ways, person)) return [];
  if (role === undefined) return [{ type: 'MemberRemoved', data: { person } }];
  return team.archived && !team.members.has(person)
    ? []
    : [{ type: 'MemberRoleSet', data: { person, role } }];
}
