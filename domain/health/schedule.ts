import type { Access } from '../access/access.js';
import { withServiceState } from '../gateway/selecting.js';
import type { Server } from '../server/server.js';
import { serverUnavailable } from '../server/serving.js';
import type { HealthStatus } from './check.js';

/** Scheduled checks are made of each server that is enabled, unless its team is archived. */
export const isChecked = (access: Access, server: Server) =>
  !serverUnavailable(withServiceState(access, server), 'team');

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
