import { createContext, use } from 'react';
import type { Me, PlatformPermission, TeamPermission } from './types.js';

export const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  const me = use(MeContext);
  if (me === undefined) throw new Error('Nobody is signed in outside the shell.');
  return me;
}

// The API says what the caller may do, and the console offers only that.

export const may = (on: { permissions: readonly TeamPermission[] }, permission: TeamPermission) =>
  on.permissions.includes(permission);

export const mayOnPlatform = (me: Me, permission: PlatformPermission) =>
  me.platformPermissions.includes(permission);

/** The caller's own teams in which they have `permission`. */
export const teamsWhere = (me: Me, permission: TeamPermission) =>
  me.teams.filter((team) => may(team, permission));

/** Whether the caller may read this of any team at all. */
export const mayAnywhere = (me: Me, permission: 'read_audit' | 'read_calls') =>
  mayOnPlatform(me, 'read_platform') || teamsWhere(me, permission).length > 0;
