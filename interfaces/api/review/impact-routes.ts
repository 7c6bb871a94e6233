import { z } from 'zod';
import {
  callerName,
  readsAnyCalls,
  visibleTeams,
} from '../../../application/calls/visible-calls.js';
import type { CallRecords } from '../../../application/ports/call-records.js';
import { mayInTeamNamed } from '../../../domain/access/permissions.js';
import { callerType, component, list, time } from '../../../domain/fields.js';
import { gatewayRights, readableGateways } from '../../../domain/gateway/managing.js';
import { affectedGateways } from '../../../domain/review/impact.js';
import { DAY_MS } from '../../../domain/time.js';
import type { ApiContext, Routes } from '../api.js';
import { findsServer, readsServer } from '../servers/lookups.js';
import { capabilityFilter, matching, pendingAt } from './context.js';

const DAYS = { default: 7, max: 90 } as const;
const MAX_CALLERS = 100;

const impactSchema = component('Impact', {
  revision: z.number(),
  changes: z.number().describe('How many pending changes this covers.'),
  gateways: list(
    z.object({
      slug: z.string(),
      name: z.string(),
      team: z.string().optional(),
      effect: z.enum(['withheld', 'served']).describe('What it does until they are approved.'),
      capabilities: z.number().describe('How many of the changes it selects.'),
    }),
  ).describe('Those that the caller may read.'),
  since: time,
  calls: z.number().optional(),
  callers: list(
    z.object({
      type: callerType,
      id: z.string(),
      name: z.string().nullable(),
      calls: z.number(),
    }),
  )
    .optional()
    .describe('The busiest. Absent if the caller may read no call records.'),
});

const selectingSchema = z.object({
  gateways: list(
    z.object({
      id: z.string(),
      slug: z.string(),
      name: z.string(),
      team: z.string().optional(),
      named: z.number().optional().describe('How many it selects by name. Absent if it takes all.'),
    }),
  ).describe('Those that the caller may read.'),
  others: z
    .number()
    .optional()
    .describe("How many more there are. For the server's team's admins."),
});

export function impactRoutes(route: Routes, context: ApiContext, records: CallRecords) {
  route.get('/servers/:slug/gateways', findsServer(context.sql), {
    summary: 'List the gateways that select a server, and so would lose it',
    response: { 200: selectingSchema },
    handler({ asker, server }) {
      const { access, actor } = asker;
      const all = [...access.gateways.values()].flatMap((gateway) => {
        const selection = gateway.servers.find(({ serverId }) => serverId === server.id);
        return selection ? { ...gateway, named: selection.capabilities?.length } : [];
      });
      const rights = gatewayRights(asker);
      const gateways = all.filter((gateway) => rights(gateway).read);
      // Those who read the server's calls see every gateway that these come through.
      const seesAll = mayInTeamNamed(access, actor, server.team, 'read_calls');
      return { gateways, others: seesAll ? all.length - gateways.length : undefined };
    },
  });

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
      const readable = readableGateways(asker);
      const from = new Date(Date.now() - query.days * DAY_MS).toISOString();
      const gateways = affectedGateways(readable, server, capabilities);
      const impact = { revision, changes: capabilities.length, gateways, since: from };
      if (!readsAnyCalls(access, actor)) return impact;
      const usage = await records.usage({
        teams: visibleTeams(access, actor),
        server: server.slug,
        serverId,
        capabilities,
        from,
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
