import { z } from 'zod';
import {
  callerName,
  readsAnyCalls,
  visibleTeams,
} from '../../../application/calls/visible-calls.js';
import type { CallRecords } from '../../../application/ports/call-records.js';
import type { Asker } from '../../../domain/access/access.js';
import type { CapabilityRef } from '../../../domain/capability/capability.js';
import { servedBy, withServiceState } from '../../../domain/gateway/selecting.js';
import { likelyUrl } from '../../../domain/import/twins.js';
import type { Server } from '../../../domain/server/server.js';
import { capabilitiesAt } from '../../../projections/history/queries.js';
import { mayInTeamNamed } from '../../../domain/access/permissions.js';
import { callerType, component, list, time } from '../../../domain/fields.js';
import { gatewayRights, readableGateways } from '../../../domain/gateway/managing.js';
import { affectedGateways } from '../../../domain/review/impact.js';
import { DAY_MS } from '../../../domain/time.js';
import type { ApiContext, Routes } from '../api.js';
import { findsServer, readsServer, serverThen } from '../servers/lookups.js';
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

const blockImpactSchema = component('BlockImpact', {
  ...impactSchema.pick({ since: true, calls: true, callers: true }).shape,
  listed: z
    .number()
    .describe('How many listed capabilities it would stop. 0 may mean a misspelt name.'),
  gateways: list(
    z.object({
      slug: z.string(),
      name: z.string(),
      team: z.string().optional(),
      capabilities: z.number().describe('How many of them it serves now.'),
    }),
  ).describe('Those that the caller may read.'),
  others: z
    .number()
    .optional()
    .describe("How many more there are. For the server's team's admins."),
  twins: list(z.string()).describe(
    'Other servers that have this URL already, which the block would not reach.',
  ),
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

  const impactQuery = z.strictObject({
    ...capabilityFilter,
    days: z.coerce.number().int().min(1).max(DAYS.max).default(DAYS.default),
  });

  /** The recent calls of `capabilities`, or of the whole server, for those who may read calls. */
  async function recentCalls(
    { access, actor }: Asker,
    server: Server,
    days: number,
    capabilities?: CapabilityRef[],
  ) {
    const since = new Date(Date.now() - days * DAY_MS).toISOString();
    if (!readsAnyCalls(access, actor)) return { since };
    const usage = await records.usage({
      teams: visibleTeams(access, actor),
      server: server.slug,
      serverId: server.id,
      capabilities,
      from: since,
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
    return { since, calls: usage.total.calls, callers };
  }

  route.get('/servers/:slug/impact', readsServer(context.sql), {
    summary: 'List the gateways and recent callers that pending changes affect',
    query: impactQuery,
    response: { 200: impactSchema },
    async handler({ asker, server: { id }, query }) {
      const { server, revision, pending } = await pendingAt(context, asker, id, 'at');
      const capabilities = pending
        .filter(matching(query))
        .map(({ kind, name }) => ({ kind, name }));
      const { ownServers } = asker.access.platform;
      const gateways = affectedGateways(readableGateways(asker), server, capabilities, ownServers);
      const calls = await recentCalls(asker, server, query.days, capabilities);
      return { revision, changes: capabilities.length, gateways, ...calls };
    },
  });

  route.get('/servers/:slug/block-impact', readsServer(context.sql), {
    summary:
      'List the gateways and recent callers that a block would stop. Without `name`, one of the whole server',
    query: impactQuery,
    response: { 200: blockImpactSchema },
    async handler({ asker, server: { id }, query: { kind = 'tool', name, days } }) {
      const { access, actor } = asker;
      const { server, revision } = await serverThen(context.sql, id, 'at');
      const isMeant = matching(name === undefined ? {} : { kind, name });
      const listed = (await capabilitiesAt(context.sql, id, revision)).filter(
        (each) => !each.gone && isMeant(each),
      );
      const serving = [...access.gateways.values()].flatMap((gateway) => {
        const selection = gateway.servers.find(({ serverId }) => serverId === id);
        const capabilities = selection
          ? servedBy(gateway, selection, withServiceState(access, server), listed).length
          : 0;
        return capabilities > 0 ? { ...gateway, capabilities } : [];
      });
      const rights = gatewayRights(asker);
      const gateways = serving.filter((gateway) => rights(gateway).read);
      const twins = Array.from(
        context.services.snapshot.current().catalog.values(),
        (served) => served.server,
      )
        .filter((other) => other.id !== id && likelyUrl(other.url) === likelyUrl(server.url))
        .filter(({ team }) => mayInTeamNamed(access, actor, team, 'read'));
      return {
        listed: listed.length,
        gateways,
        others: mayInTeamNamed(access, actor, server.team, 'read_calls')
          ? serving.length - gateways.length
          : undefined,
        twins: twins.map(({ slug }) => slug),
        ...(await recentCalls(
          asker,
          server,
          days,
          name === undefined ? undefined : [{ kind, name }],
        )),
      };
    },
  });
}
