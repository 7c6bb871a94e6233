// What a change would do, and whether it would be refused, found by deciding it without acting.
import { requirePerson, teamsOf, type Asker } from '../../domain/access/access.js';
import { permissionOver, requireInTeam } from '../../domain/access/permissions.js';
import * as platform from '../../domain/access/platform-decisions.js';
import { removeMember, requireAnotherOwner } from '../../domain/access/team-decisions.js';
import { departureEffects, removalEffects, type Departure } from '../../domain/impact/departure.js';
import type { Holdings } from '../../domain/impact/effects.js';
import { existing, Refusal } from '../../domain/refusal.js';
import type { ReadServices } from '../services.js';
import type { Authorise } from '../use-case.js';
import { waysInOf, waysInOfOwners } from './ways-in.js';

function refusalOf(decide: () => unknown) {
  try {
    decide();
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return { code: error.code, message: error.message };
    throw error;
  }
}

export async function departureImpact(
  services: ReadServices,
  asker: Asker,
  { person, departure }: { person: string; departure: Departure },
  holdings: Holdings,
) {
  const { access } = asker;
  requirePerson(access, person);
  const teams = teamsOf(access, { type: 'user', id: person });
  const owners = teams.flatMap(({ owners }) => (owners.has(person) ? [...owners.keys()] : []));
  const ways = await waysInOf(services, access, [...access.platform.admins.keys(), ...owners]);
  const connected = (await services.connections.store.of(person)).map(({ serverId }) => serverId);
  const known = [access.platform, access, ways, person] as const;
  const decisions = {
    suspend: () => platform.setSuspended(...known, true),
    demote: () => platform.setPlatformRole(...known, null),
    erase() {
      for (const team of teams) requireAnotherOwner(team, asker, ways, person);
      platform.shutOut(...known);
    },
  };
  return {
    refusal: refusalOf(decisions[departure]),
    effects: departureEffects(access, { ...holdings, person, ways }, departure, connected),
  };
}

/** Lets in whoever may remove the member, which includes the member. */
export const asRemover: Authorise<{ team: string; id: string }, object> = (_, asker, target) => {
  const { access, actor } = asker;
  const role = access.teams.get(target.team)?.members.get(target.id);
  requireInTeam(access, actor, target.team, target.id === actor ? 'read' : permissionOver(role));
  return {};
};

export async function removalImpact(
  services: ReadServices,
  asker: Asker,
  { team: slug, id: person }: { team: string; id: string },
  holdings: Holdings,
) {
  const team = existing(asker.access.teams.get(slug), 'team');
  existing(team.members.get(person), 'member');
  const ways = await waysInOfOwners(services, asker.access, [slug], person);
  return {
    refusal: refusalOf(() => removeMember(team, asker, ways, person)),
    effects: removalEffects(asker, { ...holdings, person, ways }, team),
  };
}
