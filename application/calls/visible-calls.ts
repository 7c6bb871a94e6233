import type { Access } from '../../domain/access/access.js';
import { mayOnPlatform, requireInTeam, teamsWhere } from '../../domain/access/permissions.js';
import { forbidden } from '../../domain/refusal.js';

/** Gives `undefined` for a person who may read every team's calls. */
const readableTeams = (access: Access, person: string) =>
  mayOnPlatform(access, person, 'read_platform')
    ? undefined
    : teamsWhere(access, person, 'read_calls');

export const readsAnyCalls = (access: Access, person: string) =>
  readableTeams(access, person)?.length !== 0;

/** The teams whose calls `person` is to see: `team` if given, or `undefined` for all. */
export function visibleTeams(access: Access, person: string, team?: string): string[] | undefined {
  if (team !== undefined) return [requireInTeam(access, person, team, 'read_calls').slug];
  const teams = readableTeams(access, person);
  if (teams?.length !== 0) return teams;
  throw forbidden('To read call records you must be an admin of a team, or have a platform role.');
}

/** Records hold ids only, so a name is gone from them once its person or account is. */
export function callerName({ people, teams }: Access, id: string): string | null {
  const person = people.get(id);
  if (person) return person.erased ? null : person.name;
  const accounts = teams.by('account').get(id)?.serviceAccounts;
  return accounts?.find((candidate) => candidate.id === id)?.name ?? null;
}
