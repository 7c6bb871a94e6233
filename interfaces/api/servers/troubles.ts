import { readerLapse } from '../../../application/servers/contact-server.js';
import type { Asker } from '../../../domain/access/access.js';
import { FAILING_CALLS, troubleOf } from '../../../domain/health/trouble.js';
import type { Server } from '../../../domain/server/server.js';
import { healthStatuses } from '../../../projections/health/queries.js';
import type { ApiContext } from '../api.js';

/**
 * How each of `servers` works, by id, in two queries and one more for each OAuth server. Only
 * `trouble` may be shown outside a server's team.
 */
export async function serverConditions(
  { sql, services }: ApiContext,
  { access, lagging }: Asker,
  servers: readonly Server[],
) {
  const checks = lagging ? undefined : await healthStatuses(sql, servers);
  const latest = await services.latestCalls(servers, FAILING_CALLS.lookedAt);
  async function conditionOf(server: Server) {
    const last = checks?.get(server.id);
    const lapse = server.auth.mode === 'oauth' ? await readerLapse(services, server) : undefined;
    const calls = latest.get(server.id) ?? [];
    const trouble = troubleOf(access, server, { last, lapse, calls }, Date.now());
    return [server.id, { last, lapse, trouble, calls }] as const;
  }
  return new Map(await Promise.all(servers.map(conditionOf)));
}
