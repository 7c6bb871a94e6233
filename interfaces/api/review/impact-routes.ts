import { z } from 'zod';
import {
  callerName,
  readsAnyCalls,
  visibleTeams,
} from '../../../application/calls/visible-calls.js';
import type { CallRecords } from '../../../application/ports/call-records.js';
import { gatewayRights } from '../../../domain/gateway/managing.js';
import { affectedGateways } from '../../../domain/review/impact.js';
import { DAY_MS } from '../../../domain/time.js';
import type { Api, ApiContext } from '../api.js';
import { readsServer } from '../servers/guards.js';
import { capabilityFilter, matching, pendingAt } from './context.js';
import { impactSchema } from './schemas.js';

const DAYS = { default: 7, max: 90 } as const;
const MAX_CALLERS = 100;

export function impactRoutes(api: Api, context: ApiContext, records: CallRecords) {
  const route = api('Review');

  route.get('/servers/:slug/impact', readsServer(context.sql), {
    summary: 'List the gateways and recent callers that pending changes affect',
    query: z.strictObject({
      ...capabilityFilter,
      days: z.coerce.number().int().min(1).max(DAYS.max).default(DAYS.default),
    }),
    response: { 200: impactSchema },
    async handler({ asker, server: { id: serverId }, query }) {
      const { access, actor } = asker;
      const { server, revision, pending } = await pendingAt(context, serverId, 'at');
      const capabilities = pending
        .filter(matching(query))
        .map(({ kind, name }) => ({ kind, name }));
      const rights = gatewayRights(asker);
      const readable = [...access.gateways.values()]
        .filter((gateway) => rights(gateway).read)
        .sort((a, b) => (a.slug < b.slug ? -1 : 1));
      const from = new Date(Date.now() - query.days * DAY_MS).toISOString();
      const gateways = affectedGateways(readable, server, capabilities);
      const impact = { revision, changes: capabilities.length, gateways, since: from };
      if (!readsAnyCalls(access, actor)) return impact;
      const filter = {
        teams: visibleTeams(access, actor),
        server: server.slug,
        serverId,
        capabilities,
        from,
      };
      const usage = await records.usage({
        ...filter,
        by: 'caller',
        interval: 'day',
        limit: MAX_CALLERS,
      });
      const callers = usage.groups.map(({ callerType = 'user', callerId = '', calls }) => ({
        type: callerType,
        id: callerId,
        name: callerName(access, callerId),
        calls,
      }));
      return { ...impact, calls: usage.total.calls, callers };
    },
  });
}
