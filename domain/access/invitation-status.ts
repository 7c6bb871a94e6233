import { isActivePerson, type Access } from './access.js';
import { mayInTeam, permissionOver } from './permissions.js';
import type { Invitation, Team } from './team.js';

export const INVITATION_STATUSES = ['open', 'lapsed', 'team_archived'] as const;

/**
 * Whether an invitation can be accepted. It gives only what its sender could give now, so nobody
 * keeps a way back into a team that removed them. One that would be lapsed after a restore says so.
 */
export function invitationStatus(
  access: Access,
  team: Team,
  { role, invitedBy }: Invitation,
): (typeof INVITATION_STATUSES)[number] {
  const restored = { ...team, archived: false };
  const senderStillMay =
    isActivePerson(access, invitedBy) &&
    mayInTeam(access, invitedBy, restored, permissionOver(role));
  if (!senderStillMay) return 'lapsed';
  return team.archived ? 'team_archived' : 'open';
}
