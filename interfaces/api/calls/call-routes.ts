import { z } from 'zod';
import { callerName, visibleTeams } from '../../../application/calls/visible-calls.js';
import {
  callFilters,
  USAGE_GROUPINGS,
  USAGE_INTERVALS,
  usageSchema,
  type CallRecords,
} from '../../../application/ports/call-records.js';
import { anyPerson } from '../../../application/use-case.js';
import { callRecordSchema } from '../../../domain/calls/record-schema.js';
import { id, instant } from '../../../domain/fields.js';
import { invalid } from '../../../domain/refusal.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../domain/time.js';
import type { Routes } from '../api.js';
import { page, pageOf, pageQuery } from '../paging.js';

const INTERVAL_MS = { minute: MINUTE_MS, hour: HOUR_MS, day: DAY_MS } as const;
const DEFAULT_INTERVALS = { minute: 60, hour: 24, day: 30 } as const;
const MAX_INTERVALS = 1500;
const GROUPS = { default: 10, max: 100 } as const;

/** An answer gives the caller's name beside their id. */
const callSchema = callRecordSchema
  .pick({ id: true, at: true, callerType: true, callerId: true })
  .extend({ callerName: z.string().nullable(), ...callRecordSchema.shape });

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

const usageReportSchema = z.object({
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
export function callRoutes(route: Routes, records: CallRecords, flush: () => Promise<void>) {
  route.get('/calls', anyPerson, {
    summary: 'List the call records that you may read, newest first',
    query: z.strictObject({ ...callFilters, ...pageQuery(z.object({ at: instant, id })) }),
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
      ...callFilters,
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
