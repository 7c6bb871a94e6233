import { capabilityStatus, type Capability } from './capability-state.js';
import type { Server } from './server.js';

export type Unavailable =
  | 'gone'
  | 'changed'
  | 'not_approved'
  | 'not_published'
  | 'server_disabled'
  | 'team_archived'
  | 'invalid';

/** Who is asking: a gateway of the team that owns the server, or anybody else. */
export type Audience = 'team' | 'everyone';

/** All that decides whether a server is in service, and for whom. */
export interface ServiceState extends Pick<Server, 'status' | 'enabled'> {
  readonly teamArchived: boolean;
}

/** Why nothing of a server may be served to `audience`, if so. */
export function serverUnavailable(
  server: ServiceState,
  audience: Audience,
): Unavailable | undefined {
  if (server.teamArchived) return 'team_archived';
  if (!server.enabled) return 'server_disabled';
  return audience === 'everyone' && server.status !== 'published' ? 'not_published' : undefined;
}

/** The one rule of what may be served: why `capability` may not be, or nothing if it may. */
export function unavailable(
  server: ServiceState,
  capability: Capability,
  audience: Audience,
): Unavailable | undefined {
  const status = capabilityStatus(capability);
  if (status === 'gone') return 'gone';
  const reason = serverUnavailable(server, audience);
  if (reason) return reason;
  if (capability.outdated) return 'changed';
  if (capability.invalid !== undefined) return 'invalid';
  if (audience === 'team' || status === 'approved') return undefined;
  return status === 'changed' ? 'changed' : 'not_approved';
}

/** The widest audience that may be served `capability`, if there is any. */
export const audienceOf = (server: ServiceState, capability: Capability) =>
  (['everyone', 'team'] as const).find((audience) => !unavailable(server, capability, audience));
