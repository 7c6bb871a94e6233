import { isActivePerson, teamsOf, type Asker } from '../access/access.js';
import { mayInTeam, mayOnPlatform } from '../access/permissions.js';
import { firstOf } from '../sorted-map.js';

const MOST_NAMED = 5;

/**
 * Who could give the asker a gateway that serves something of the catalog: the admins of each of
 * their teams, and then the platform's. Only a teammate's address is theirs to know.
 */
export function whomToAsk({ access, actor }: Asker) {
  const named = (ids: Iterable<string>, isEntitled: (id: string) => boolean) =>
    firstOf(
      ids,
      MOST_NAMED,
      (id) => id !== actor && isEntitled(id) && isActivePerson(access, id),
    ).flatMap((id) => access.people.get(id) ?? []);
  const teams = teamsOf(access, { type: 'user', id: actor }).filter(({ archived }) => !archived);
  const inTeams = teams.map((team) => {
    const manages = (id: string) => mayInTeam(access, id, team, 'manage_gateways');
    const people = named(team.members.keys(), manages).map(({ name, email }) => ({ name, email }));
    return { team: team.slug, mayManage: manages(actor), people };
  });
  const manages = (id: string) => mayOnPlatform(access, id, 'manage_platform');
  const people = named(access.platform.admins.keys(), manages).map(({ name }) => ({ name }));
  return [...inTeams, { mayManage: manages(actor), people }];
}
