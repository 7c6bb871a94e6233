import type { Access } from '../access/access.js';
import { withServiceState } from '../gateway/selecting.js';
import type { Lapse } from '../oauth/reader.js';
import type { Server } from '../server/server.js';
import { outOfService } from '../server/serving.js';
import { hasDriftWatch } from '../server/settings.js';
import type { HealthStatus } from './check.js';

/** Scheduled checks are made of each server that is enabled, unless its team is archived. */
export const isChecked = (access: Access, server: Server) =>
  !outOfService(withServiceState(access, server));

/** Why drift watch does nothing although the server's setting is on, if so. */
export function watchHeldBack(access: Access, server: Server, lapse: Lapse | undefined) {
  if (!server.driftWatch) return undefined;
  if (!isChecked(access, server)) return 'The server is out of service.';
  if (lapse) return 'An editor must authorize the server, and agree to it.';
  if (hasDriftWatch(server)) return undefined;
  return 'The person as whom the server is read has not agreed to it.';
}

/**
 * When the server's next check was due, if that check is overdue. It has a further interval to
 * begin in, and the server's timeout to end in, so a server that merely hangs is not overdue.
 */
export function overdueSince(
  access: Access,
  server: Server,
  last: HealthStatus | undefined,
  everyMs: number,
  now: number,
): number | undefined {
  const lastAt = last?.at ?? server.registered?.at;
  if (everyMs === 0 || lastAt === undefined || !isChecked(access, server)) return undefined;
  const dueAt = Date.parse(lastAt) + everyMs;
  return now > dueAt + everyMs + server.timeoutSeconds * 1000 ? dueAt : undefined;
}
