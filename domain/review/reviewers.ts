import { isActivePerson, type Asker } from '../access/access.js';
import { permissionsOver, permissionToApprove, requireOnServer } from '../access/permissions.js';
import { Refusal } from '../refusal.js';
import type { Server } from '../server/server.js';

type Deciding = 'review_servers' | 'approve_changes' | 'approve_own';

/** Says of anybody whether they may decide on `server`, by the rules that `asker` holds. */
export const mayDecide = (asker: Asker, server: Server, permission: Deciding) => (actor: string) =>
  isActivePerson(asker.access, actor) &&
  permissionsOver({ ...asker, actor }, server).includes(permission);

/** Why the asker may not decide on what waits of a server, and who may. Nothing if they may. */
export function obstacleToDeciding(asker: Asker, server: Server) {
  const permission =
    server.status === 'pending' ? 'review_servers' : permissionToApprove(asker.access, server);
  try {
    requireOnServer(asker, server, permission);
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { platform, teams } = asker.access;
    const members = teams.get(server.team)?.members.keys() ?? [];
    const candidates = [...new Set([...members, ...platform.roles.keys()])];
    const reviewers = candidates.filter(mayDecide(asker, server, permission));
    return { code: error.code, message: error.message, reviewers };
  }
}
