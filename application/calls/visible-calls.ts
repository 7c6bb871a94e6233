import type { Access } from '../../domain/access/access.js';
import { mayOnPlatform, requireInTeam, teamsWhere } from '../../domain/access/permissions.js';
import { Refusal } from '../../domain/refusal.js';

/** The teams whose calls `person` is to see: `team` if given. Nothing stands for all calls. */
export function visibleTeams(access: Access, person: string, team?: string): string[] | undefined {
  if (team !== undefined) return [requireInTeam(access, person, team, 'read_calls').slug];
  if (mayOnPlatform(access, person, 'read_platform')) return undefined;
  const teams = teamsWhere(access, person, 'read_calls');
  if (teams.length > 0) return teams;
  const message = 'To read call records you must be an admin of a team, or have a platform role.';
  throw new Refusal('forbidden', 'forbidden', message);
}

/** Records hold ids only, so a name is gone from them once its person or account is. */
export function callerName({ people, teams }: Access, id: string): string | null {
  const person = people.get(id);
  if (person) return person.erased ? null : person.name;
  for (const { serviceAccounts } of teams.values()) {
    const account = serviceAccounts.find((candidate) => candidate.id === id);
    if (account) return account.name;
  }
  return null;
}
