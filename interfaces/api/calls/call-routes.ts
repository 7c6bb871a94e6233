import { z } from 'zod';
import { callerName, visibleTeams } from '../../../application/calls/visible-calls.js';
import {
  USAGE_GROUPINGS,
  USAGE_INTERVALS,
  type CallRecords,
} from '../../../application/ports/call-records.js';
import { anyPerson } from '../../../application/use-case.js';
import { CALL_OUTCOMES } from '../../../domain/calls/call-record.js';
import { invalid } from '../../../domain/refusal.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../domain/time.js';
import type { Api } from '../api.js';
import {
  callerType,
  capabilityKind,
  capabilityName,
  id,
  instant,
  sha256,
  slug,
} from '../fields.js';
import { page, pageOf, pageQuery } from '../paging.js';

const INTERVAL_MS = { minute: MINUTE_MS, hour: HOUR_MS, day: DAY_MS } as const;
const DEFAULT_INTERVALS = { minute: 60, hour: 24, day: 30 } as const;
const MAX_INTERVALS = 1500;
const GROUPS = { default: 10, max: 100 } as const;

const outcome = z.enum(CALL_OUTCOMES);
const optionalText = z.string().nullable();

const filters = {
  team: slug.optional().describe('Calls through its gateways or to its servers.'),
  gateway: slug.optional(),
  server: slug.optional(),
  caller: id.optional().describe('The id of a person or a service account.'),
  kind: capabilityKind.optional(),
  capability: capabilityName.optional().describe("The server's own name for it."),
  fingerprint: sha256.optional(),
  outcome: outcome.optional(),
  from: instant.optional(),
  to: instant.optional().describe('Exclusive.'),
};

export const callSchema = z.object({
  id: z.string(),
  at: z.string(),
  callerType,
  callerId: z.string(),
  callerName: optionalText,
  credentialId: z.string(),
  gatewayId: z.string(),
  gateway: z.string(),
  gatewayTeam: optionalText,
  serverId: optionalText,
  server: optionalText,
  serverTeam: optionalText,
  kind: capabilityKind,
  name: z.string().describe('As the client gave it.'),
  capability: optionalText.describe("The server's own name for what was served."),
  fingerprint: optionalText,
  outcome,
  reason: optionalText,
  latencyMs: z.number(),
  requestBytes: z.number(),
  responseBytes: z.number(),
  traceId: optionalText,
});

const counts = z.object({ calls: z.number(), errors: z.number(), refusals: z.number() });

const usageSchema = counts.extend({
  meanLatencyMs: z.number().nullable(),
  series: z.array(counts.extend({ at: z.string() })).describe('Omits empty intervals.'),
});

const groupSchema = callSchema
  .pick({
    server: true,
    kind: true,
    capability: true,
    gateway: true,
    outcome: true,
    callerType: true,
    callerId: true,
    callerName: true,
  })
  .partial()
  .extend(usageSchema.shape);

export const usageReportSchema = z.object({
  from: z.string(),
  to: z.string(),
  interval: z.enum(USAGE_INTERVALS),
  total: usageSchema,
  groups: z.array(groupSchema),
});

/** By default the latest whole intervals, the present one included. */
function periodOf(interval: keyof typeof INTERVAL_MS, from?: string, to?: string) {
  const step = INTERVAL_MS[interval];
  const end = to === undefined ? (Math.floor(Date.now() / step) + 1) * step : Date.parse(to);
  const start = from === undefined ? end - DEFAULT_INTERVALS[interval] * step : Date.parse(from);
  if (start >= end) throw invalid('from', 'must be before `to`');
  if (end - start > MAX_INTERVALS * step) {
    throw invalid('interval', `gives more than ${MAX_INTERVALS} points: choose a longer one`);
  }
  return { from: new Date(start).toISOString(), to: new Date(end).toISOString() };
}

/** `flush` writes this replica's waiting records, so that a call just made is among those read. */
export function callRoutes(api: Api, records: CallRecords, flush: () => Promise<void>) {
  const route = api('Calls');

  route.get('/calls', anyPerson, {
    summary: 'List the call records that you may read, newest first',
    query: z.strictObject({ ...filters, ...pageQuery(z.object({ at: instant, id })) }),
    response: { 200: pageOf(callSchema) },
    async handler({ asker: { access, actor }, query: { team, cursor, limit, ...filter } }) {
      const teams = visibleTeams(access, actor, team);
      await flush();
      const rows = await records.list({ ...filter, teams }, limit + 1, cursor);
      const named = rows.map((row) => ({ ...row, callerName: callerName(access, row.callerId) }));
      return page(named, limit, (row) => ({ at: row.at, id: row.id }));
    },
  });

  route.get('/usage', anyPerson, {
    summary: 'Count calls over time, in all and for the busiest groups',
    query: z.strictObject({
      ...filters,
      by: z.enum(USAGE_GROUPINGS).default('capability'),
      interval: z.enum(USAGE_INTERVALS).default('day'),
      limit: z.coerce.number().int().min(1).max(GROUPS.max).default(GROUPS.default),
    }),
    response: { 200: usageReportSchema },
    async handler({ asker: { access, actor }, query: { team, ...query } }) {
      const teams = visibleTeams(access, actor, team);
      const period = periodOf(query.interval, query.from, query.to);
      await flush();
      const { total, groups } = await records.usage({ ...query, ...period, teams });
      const named = groups.map((group) =>
        group.callerId ? { ...group, callerName: callerName(access, group.callerId) } : group,
      );
      return { ...period, interval: query.interval, total, groups: named };
    },
  });
}
