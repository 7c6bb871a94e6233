// Independent review can leave a server with nobody who may approve it.
import { isActivePerson, teamsOf, type Access } from '../access/access.js';
import { permissionsOver } from '../access/permissions.js';
import type { Server } from '../server/server.js';
import { bySlug, warning } from './effects.js';

const activeAdmins = (access: Access) =>
  [...access.platform.admins.keys()].filter((id) => isActivePerson(access, id));

export const lacksReviewer = (access: Access, server: Server) =>
  access.platform.independentReview &&
  access.teams.get(server.team)?.archived === false &&
  !activeAdmins(access).some((actor) =>
    permissionsOver({ access, actor }, server).includes('review_servers'),
  );

/** The teams that every platform admin is in, if that keeps them from reviewing. */
export function teamsWithoutReviewer(access: Access) {
  const [first, ...others] = access.platform.independentReview ? activeAdmins(access) : [];
  return (first === undefined ? [] : teamsOf(access, { type: 'user', id: first })).filter(
    ({ archived, members }) => !archived && others.every((id) => members.has(id)),
  );
}

export const NO_REVIEWER =
  'Review must be independent, and every platform admin is or has been in the team. Appoint ' +
  'one from outside it, or turn independent review off.';

export function reviewerWarnings(access: Access, servers: readonly Server[]) {
  const teams = teamsWithoutReviewer(access);
  const inOthers = servers.filter(({ team }) => !teams.some(({ slug }) => slug === team));
  return [
    ...warning(
      'teams_without_reviewer',
      `Nobody can approve the servers of these teams. ${NO_REVIEWER}`,
      teams.map(bySlug),
    ),
    ...warning(
      'servers_without_reviewer',
      `Nobody can approve these servers. ${NO_REVIEWER}`,
      inOthers.filter((server) => lacksReviewer(access, server)).map(bySlug),
    ),
  ];
}
