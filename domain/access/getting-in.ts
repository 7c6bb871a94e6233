// Who can get in, and so what a hand-over must leave behind.
import { credentialsOf, isActivePerson, type Access, type Acting } from './access.js';
import { isUsable } from './credential.js';
import { isActiveAdmin } from './permissions.js';
import type { Team } from './team.js';

/** What is known of people's ways in at one time, beyond the access rules. */
export interface WaysIn {
  readonly now: number;
  /** Whether people sign in at an identity provider, which finds a newcomer by their address. */
  readonly hasProvider: boolean;
  /** Those who are signed in, or whom the provider has signed in before. */
  readonly admitted: ReadonlySet<string>;
}

/**
 * The one rule of who can get in without anybody's help. An unused link or enrolment code does not
 * count: it may never arrive, and it stops working with its maker's role.
 */
export function canGetIn(access: Access, ways: WaysIn, person: string): boolean {
  if (!isActivePerson(access, person)) return false;
  if (ways.admitted.has(person)) return true;
  if (ways.hasProvider && access.people.get(person)?.email !== undefined) return true;
  return credentialsOf(access, person, 'token').some((token) => isUsable(token, ways.now));
}

export const anyCanGetIn = (access: Access, ways: WaysIn, people: Iterable<string>) =>
  [...people].some((person) => canGetIn(access, ways, person));

export const otherOwners = ({ owners }: Team, person: string) =>
  [...owners.keys()].filter((id) => id !== person);

/**
 * Whether `team` must keep `person` as an owner. A platform admin can let anybody in who is active,
 * so they may hand a team to a newcomer. A suspended owner is of no use to it, and any other will do.
 */
export function isLastOwner(team: Team, { access, actor }: Acting, ways: WaysIn, person: string) {
  if (!team.owners.has(person)) return false;
  const others = otherOwners(team, person);
  if (!isActivePerson(access, person)) return others.length === 0;
  if (isActiveAdmin(access, actor)) return !others.some((id) => isActivePerson(access, id));
  return !anyCanGetIn(access, ways, others);
}
