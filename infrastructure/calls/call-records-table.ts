import type postgres from 'postgres';
import type {
  CallFilter,
  CallRecords,
  Usage,
  UsageGroup,
  UsageQuery,
} from '../../application/ports/call-records.js';
import { recordedName } from '../../domain/calls/call-record.js';
import type { CallRecord } from '../../domain/calls/record-schema.js';
import { capabilityKey } from '../../domain/capability/capability.js';

/** Each field's column, and its type. */
const COLUMNS = {
  id: ['id', 'uuid'],
  at: ['at', 'timestamptz'],
  callerType: ['caller_type', 'text'],
  callerId: ['caller_id', 'text'],
  credentialId: ['credential_id', 'text'],
  gatewayId: ['gateway_id', 'text'],
  gateway: ['gateway', 'text'],
  gatewayTeam: ['gateway_team', 'text'],
  serverId: ['server_id', 'text'],
  server: ['server', 'text'],
  serverTeam: ['server_team', 'text'],
  kind: ['kind', 'text'],
  name: ['name', 'text'],
  capability: ['capability', 'text'],
  fingerprint: ['fingerprint', 'text'],
  outcome: ['outcome', 'text'],
  reason: ['reason', 'text'],
  latencyMs: ['latency_ms', 'integer'],
  requestBytes: ['request_bytes', 'integer'],
  responseBytes: ['response_bytes', 'integer'],
  traceId: ['trace_id', 'text'],
} as const satisfies Record<keyof CallRecord, readonly [string, string]>;

type Field = keyof CallRecord;

const FIELDS = Object.keys(COLUMNS) as Field[];
const columns = (fields: readonly Field[]) => fields.map((field) => COLUMNS[field][0]).join(', ');
const selected = (fields: readonly Field[]) =>
  fields.map((field) => `${COLUMNS[field][0]} as "${field}"`).join(', ');

/** One parameter for a whole batch, so that the driver has nothing to do for each value. */
const INSERT = `
  insert into call_records (${columns(FIELDS)})
  select * from json_to_recordset($1::text::json)
    as record (${FIELDS.map((field) => `"${field}" ${COLUMNS[field][1]}`).join(', ')})
  on conflict do nothing`;

/** What to select from `call_records` for `callRecordOf`. */
export const CALL_RECORD_COLUMNS = selected(FIELDS);

export type CallRecordRow = Omit<CallRecord, 'at'> & { at: Date };

export const callRecordOf = (row: CallRecordRow): CallRecord => ({
  ...row,
  at: row.at.toISOString(),
});

const GROUPS: Record<UsageQuery['by'], readonly Field[]> = {
  capability: ['server', 'kind', 'capability'],
  server: ['server'],
  caller: ['callerType', 'callerId'],
  gateway: ['gateway'],
  outcome: ['outcome'],
};

function matching(sql: postgres.Sql, filter: CallFilter) {
  const { teams, from, to } = filter;
  const keys = filter.capabilities?.map((ref) => recordedName(capabilityKey(ref)));
  const equal = (field: Field, value: string | undefined) =>
    value === undefined ? sql`` : sql`and ${sql(COLUMNS[field][0])} = ${value}`;
  return sql`
    ${teams ? sql`(gateway_team = any(${teams}::text[]) or server_team = any(${teams}::text[]))` : sql`true`}
    ${equal('gateway', filter.gateway)} ${equal('server', filter.server)}
    ${equal('callerId', filter.caller)} ${equal('kind', filter.kind)}
    ${equal('capability', filter.capability)} ${equal('fingerprint', filter.fingerprint)}
    ${equal('outcome', filter.outcome)} ${equal('serverId', filter.serverId)}
    ${keys ? sql`and kind || ':' || capability = any(${keys}::text[])` : sql``}
    ${from === undefined ? sql`` : sql`and at >= ${from}`}
    ${to === undefined ? sql`` : sql`and at < ${to}`}`;
}

/** The calls are read once, into cells of one group and one interval; the rest sums those. */
async function usage(sql: postgres.Sql, query: UsageQuery) {
  const fields = GROUPS[query.by];
  const key = sql.unsafe(
    `jsonb_build_object(${fields.map((f) => `'${f}', ${COLUMNS[f][0]}`).join(', ')})`,
  );
  const sums = () => sql`
    sum(calls)::bigint as calls, sum(errors)::bigint as errors, sum(refusals)::bigint as refusals`;
  const rows = await sql<({ key: object | null } & Usage)[]>`
    with cells as (
      select ${key} as key, date_trunc(${query.interval}, at at time zone 'UTC') as start,
        count(*) as calls,
        count(*) filter (where outcome in ('tool_error', 'error', 'failed')) as errors,
        count(*) filter (where refused) as refusals,
        sum(latency_ms) filter (where not refused) as latency
      from call_records, lateral (select outcome in ('denied', 'rate_limited', 'refused')) r (refused)
      where ${matching(sql, query)}
      group by ${sql.unsafe(columns(fields))}, start
    ), busiest as (
      select key from cells group by key order by sum(calls) desc, key limit ${query.limit}
    ), points as (
      select key, start, calls, errors, refusals, latency from cells join busiest using (key)
      union all
      select null, start, ${sums()}, sum(latency) from cells group by start
    )
    select key, ${sums()},
      round(sum(latency) / nullif(sum(calls - refusals), 0), 1)::float8 as "meanLatencyMs",
      json_agg(json_build_object(
        'at', to_char(start, 'YYYY-MM-DD"T"HH24:MI:SS".000Z"'),
        'calls', calls, 'errors', errors, 'refusals', refusals
      ) order by start) as series
    from points group by key order by key is not null, sum(calls) desc, key`;
  const none: Usage = { calls: 0, errors: 0, refusals: 0, meanLatencyMs: null, series: [] };
  const [total = none, ...groups] = rows.map(({ key, ...rest }): UsageGroup => ({
    ...key,
    ...rest,
  }));
  return { total, groups };
}

export const createCallRecords = (sql: postgres.Sql): CallRecords => ({
  async insert(records) {
    await sql.unsafe(INSERT, [JSON.stringify(records)]);
  },

  async list(filter, limit, after) {
    const rows = await sql<CallRecordRow[]>`
      select ${sql.unsafe(CALL_RECORD_COLUMNS)} from call_records
      where ${matching(sql, filter)}
        ${after ? sql`and (at, id) < (${after.at}::timestamptz, ${after.id}::uuid)` : sql``}
      order by at desc, id desc limit ${limit}`;
    return rows.map(callRecordOf);
  },

  usage: (query) => usage(sql, query),

  async eraseBefore(time, limit) {
    const { count } = await sql`
      delete from call_records where (at, id) in (
        select at, id from call_records call where at < ${time}
          and not exists (select from unsealed_calls where at = call.at and id = call.id)
        order by at limit ${limit}
      )`;
    return count;
  },
});
