import type { ISql } from 'postgres';
import type { Usage, UsageGroup, UsageQuery } from '../../application/ports/call-records.js';
import { CALL_OUTCOMES, type CallOutcomeName } from '../../domain/calls/call-record.js';
import {
  columnOf,
  columns,
  equal,
  matching,
  periodsOf,
  recordsIn,
  testedFields,
  type Field,
} from './call-columns.js';
import { cellsIn, cover, ERRORS, matchingCells, REFUSALS, TIMED } from './summaries.js';

const GROUPS: Record<UsageQuery['by'], readonly Field[]> = {
  capability: ['server', 'kind', 'capability'],
  server: ['server'],
  caller: ['callerType', 'callerId'],
  gateway: ['gateway'],
  outcome: ['outcome'],
};

const SPAN_OF = { minute: '1 min', hour: '1 h', day: '24 h' } as const;

const NONE: Usage = { calls: 0, errors: 0, refusals: 0, meanLatencyMs: null, series: [] };

/** A row of a cell's outcome, calls, errors, refusals and latency, over these of its outcomes. */
function countsOf(outcomes: readonly CallOutcomeName[]) {
  const sum = (among: readonly string[], suffix = '') =>
    ['0', ...outcomes.filter((o) => among.includes(o)).map((o) => o + suffix)].join(' + ');
  return `('${outcomes[0]}', ${sum(outcomes)}, ${sum(ERRORS)}, ${sum(REFUSALS)}, ${sum(TIMED, '_ms')})`;
}

/** Counts the summaries that lie within the query's period, and the records that they leave. */
export async function readUsage(sql: ISql, query: UsageQuery) {
  const fields = GROUPS[query.by];
  const span = SPAN_OF[query.interval];
  const { summaries, rest } = await cover(sql, {
    periods: periodsOf(query),
    fields: [...fields.filter((field) => field !== 'outcome'), ...testedFields(query)],
    longest: span,
  });
  const outcomes = CALL_OUTCOMES.filter((outcome) => outcome === (query.outcome ?? outcome));
  const counts = query.by === 'outcome' ? outcomes.map((o) => countsOf([o])) : [countsOf(outcomes)];
  const conditions = sql`${matching(sql, query)} ${equal(sql, 'outcome', query.outcome)}`;
  const grouped = sql.unsafe(columns(fields));
  const key = sql.unsafe(
    `jsonb_build_object(${fields.map((f) => `'${f}', ${columnOf(f)}`).join()})`,
  );
  const sums = () => sql`
    sum(calls)::bigint as calls, sum(errors)::bigint as errors, sum(refusals)::bigint as refusals`;
  const rows = await sql<({ key: object | null } & Usage)[]>`
    with counted as (
      select ${grouped}, at, counts.calls, errors, refusals, latency
      from ${cellsIn(sql, summaries, matchingCells(sql, query))},
        lateral (values ${sql.unsafe(counts.join())})
          counts (outcome, calls, errors, refusals, latency)
      where counts.calls > 0
      union all
      select ${grouped}, at, 1, (outcome = any(${ERRORS}::text[]))::int, is_refused::int,
        case when is_refused then 0 else latency_ms end::float8
      from ${recordsIn(sql, rest, [...fields, 'at', 'outcome', 'latencyMs'], conditions)},
        lateral (select outcome = any(${REFUSALS}::text[])) r (is_refused)
    ), busiest as (
      select ${key} as key, array_agg(at) as ats, array_agg(calls) as calls,
        array_agg(errors) as errors, array_agg(refusals) as refusals, array_agg(latency) as latency
      from counted group by ${grouped} order by sum(calls) desc, 1 limit ${query.limit}
    ), points as (
      select key, date_bin(${span}::text::interval, at, 'epoch') as start, ${sums()},
        sum(latency)::bigint as latency
      from (
        select key, each.* from busiest,
          unnest(ats, calls, errors, refusals, latency) each (at, calls, errors, refusals, latency)
        union all
        select null, at, calls, errors, refusals, latency from counted
      ) parts group by 1, 2
    )
    select key, ${sums()},
      round(sum(latency) / nullif(sum(calls - refusals), 0), 1)::float8 as "meanLatencyMs",
      json_agg(json_build_object(
        'at', to_char(start at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS".000Z"'),
        'calls', calls, 'errors', errors, 'refusals', refusals
      ) order by start) as series
    from points group by key order by key is not null, sum(calls) desc, key`;
  const [total = NONE, ...groups] = rows.map(({ key, ...usage }): UsageGroup => ({
    ...key,
    ...usage,
  }));
  return { total, groups };
}
