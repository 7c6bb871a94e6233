// Brings the summaries up to date with the call records, in steps that are each short and atomic.
import type { Fragment, ISql, Sql, TransactionSql } from 'postgres';
import { CALL_OUTCOMES } from '../../domain/calls/call-record.js';
import {
  columnOf,
  columns,
  multirange,
  NO_PERIODS,
  planForIndexes,
  recordsIn,
  type Field,
  type Periods,
} from './call-columns.js';
import { cellsIn, cover, SPANS, TIMED, type Span } from './summaries.js';

const TEAMS = ['gatewayTeam', 'serverTeam'] as const;
const GATEWAY = ['gatewayId', 'gateway', 'gatewayTeam'] as const;
const SERVER = ['serverId', 'server', 'serverTeam'] as const;
const CAPABILITY = [...SERVER, 'kind', 'capability'] as const;
const CALLER = ['callerType', 'callerId'] as const;

/**
 * The sets of fields that calls are counted by, each before those that it contains. The name that
 * a client gave is in none, so nothing that a caller invents makes a cell.
 */
const SHAPES = (
  [
    [...GATEWAY, ...CAPABILITY, 'fingerprint', ...CALLER, 'credentialId'],
    [...GATEWAY, ...CAPABILITY, 'fingerprint'],
    [...GATEWAY, ...SERVER, 'kind', ...CALLER],
    [...TEAMS, ...CAPABILITY, ...CALLER],
    [...TEAMS, ...CAPABILITY],
    [...GATEWAY, ...SERVER, 'kind'],
    [...TEAMS, 'kind', ...CALLER],
    [...GATEWAY, ...CALLER],
    [...SERVER, ...CALLER],
    CAPABILITY,
    CALLER,
    SERVER,
    GATEWAY,
  ] satisfies (readonly Field[])[]
).map((shape): Field[] => [...new Set(shape)]);

const LIMITS = {
  /** A period is summarised once it is over and its records have not changed for this long. */
  quietMs: 3000,
  /** How many calls a step takes on, unless a single period has more. */
  callsPerStep: 8000,
  /** No summary is made from more rows than this, which bounds the time of a statement. */
  rowsPerSummary: 50_000,
  /** A summary is kept only if it counts this many calls, and this many for each of its cells. */
  leastCalls: 32,
  callsPerCell: 4,
  /** Its cells must also be this many times fewer than the rows that it was made from. */
  saving: 1.5,
};

type Limits = typeof LIMITS;

/** Each of a cell's counts, with what one call record adds to it. */
const COUNTS = Object.entries({
  calls: '1',
  ...Object.fromEntries(CALL_OUTCOMES.map((o) => [o, `(outcome = '${o}')::int`])),
  ...Object.fromEntries(
    TIMED.map((o) => [`${o}_ms`, `case outcome when '${o}' then latency_ms else 0 end::float8`]),
  ),
});
const eachCount = (sql: ISql, text: (name: string, ofRecord: string) => string) =>
  sql.unsafe(COUNTS.map(([name, ofRecord]) => text(name, ofRecord)).join());

const length = (sql: ISql, span: string) => sql`${span}::text::interval`;
const startOf = (sql: ISql, span: Span, time: Fragment) =>
  sql`date_bin(${length(sql, span)}, ${time}, 'epoch')`;

/** Steps take turns, so that one which has lost its lease cannot store what another has outdated. */
const inTurn = async <Result>(sql: Sql, step: (tx: TransactionSql) => Promise<Result>) =>
  (await sql.begin('isolation level read committed', async (tx) => {
    await tx`select pg_advisory_xact_lock(hashtext('mcp-ledger call summaries')),
      set_config('synchronous_commit', 'off', true)`;
    await planForIndexes(tx);
    return step(tx);
  })) as Result;

/** The earliest of the periods that are due at `span`, as many as one step can take on. */
async function nextDue(sql: ISql, span: Span, shorter: string, limits: Limits) {
  const touched = (changes: Fragment) => sql`(
    select coalesce(range_agg(tstzrange(${startOf(sql, span, sql`lower(period)`)},
      ${startOf(sql, span, sql`upper(period) - interval '1 us'`)} + ${length(sql, span)})), '{}')
    from unnest((select range_agg(periods) from call_changes where ${changes})) period)`;
  const [due] = await sql<{ periods: Periods }[]>`
    with due as materialized (
      select ${touched(sql`summarised_to = ${length(sql, shorter)}`)}
        - ${touched(sql`summarised_to < ${length(sql, shorter)} or summarised_to = '0'
            and noted_at between now() - ${length(sql, `${limits.quietMs} ms`)} and now()`)}
        - tstzmultirange(tstzrange(${startOf(sql, span, sql`now()`)}, null)) as periods
    )
    select (periods * tstzmultirange(tstzrange(null, greatest(
      lower(periods) + ${length(sql, span)},
      ${startOf(
        sql,
        span,
        sql`least(upper(periods), (
          select at from call_records where at >= lower(periods)
          order by at offset ${limits.callsPerStep} limit 1
        ), (
          select start from (
            select start, sum(cells) over (order by start) as cells from call_summaries
            where span = ${length(sql, span)} and start >= lower(periods)
          ) outdated where cells > ${limits.callsPerStep} order by start limit 1
        ))`,
      )}))))::text as periods
    from due where not isempty(periods)`;
  return due?.periods;
}

/**
 * Drops the summaries of `periods`, and joins the changes that wait at this span into one row,
 * whose id it gives. A change that commits later gets a row of its own, and so another step.
 */
async function dropOutdated(tx: ISql, span: Span, shorter: string, periods: Periods) {
  const [joined] = await tx<{ id: number }[]>`
    with changes as (
      delete from call_changes where summarised_to = ${length(tx, shorter)}
        and periods && ${multirange(tx, periods)} returning *
    ), outdated as (
      delete from call_summaries where id = any(array(
        select id from unnest(${multirange(tx, periods)}) period, lateral (
          select id from call_summaries
          where span = ${length(tx, span)} and start >= lower(period) and start < upper(period)
          offset 0) found)) returning id
    ), cells as (
      delete from call_summary_cells where summary = any(array(select id from outdated))
    )
    insert into call_changes (periods, summarised_to, noted_at)
    select range_agg(periods), ${length(tx, shorter)}, min(noted_at) from changes
    having count(*) > 0 returning id`;
  return joined?.id;
}

/** A period's calls, and how many values some fields have among them. */
type Busy = { period: string; calls: number } & Partial<Record<Field, number>>;

/** The periods that have enough calls for a summary. It reads at most one call more than a step's. */
async function busyPeriods(sql: ISql, span: Span, periods: Periods, limits: Limits) {
  const byPeriod = (some: Periods, fields: Field[]) => sql`
    select tstzrange(start, start + ${length(sql, span)}) as period, count(*) as calls
      ${sql.unsafe(fields.map((f) => `, count(distinct hashtext(${columnOf(f)})) as "${f}"`).join(''))}
    from (
      select ${startOf(sql, span, sql`at`)} as start, record.*
      from ${recordsIn(sql, some, ['at', ...fields], sql`order by at`)}
      limit ${limits.callsPerStep + 1}
    ) calls group by start having count(*) >= ${limits.leastCalls}`;
  const [{ busy }] = await sql<[{ busy: Periods | null }]>`
    select range_agg(period)::text as busy from (${byPeriod(periods, [])}) counted`;
  return busy === null ? [] : sql<Busy[]>`${byPeriod(busy, ['callerId', 'server', 'capability'])}`;
}

async function summarise(tx: ISql, span: Span, shape: Field[], periods: Periods, limits: Limits) {
  // A stale summary does no harm here: the change that outdates it will outdate the new one too.
  const source = await cover(tx, { periods, fields: shape, longest: span, evenStale: true });
  const room = limits.rowsPerSummary - source.cells;
  const fields = tx.unsafe(columns(shape));
  await tx`
    with cells as (
      select ${startOf(tx, span, tx`at`)} as start, ${fields}, count(*) as sources,
        ${eachCount(tx, (name) => `sum(${name}) as ${name}`)}
      from (
        select at, ${fields}, ${eachCount(tx, (name) => name)} from ${cellsIn(tx, source.summaries)}
        union all
        select at, ${fields}, ${eachCount(tx, (_, ofRecord) => ofRecord)}
        from ${recordsIn(tx, source.rest, [...shape, 'at', 'outcome', 'latencyMs'])}
      ) source
      where ${room} >= (select count(*) from (
        select from ${recordsIn(tx, source.rest, ['at'], tx`order by at`)}
        limit ${Math.max(0, room + 1)}) records)
      group by 1, ${fields}
    ), kept as (
      insert into call_summaries (span, start, shape, cells)
      select ${length(tx, span)}, start, ${shape.map(columnOf)}::text[], count(*)
      from cells group by start
      having sum(calls) >= count(*) * ${limits.callsPerCell}::float8
        and sum(sources) >= count(*) * ${limits.saving}::float8
        and sum(calls) = sum(${tx.unsafe(CALL_OUTCOMES.join(' + '))})
      on conflict do nothing returning id, start
    )
    insert into call_summary_cells (summary, ${fields}, ${eachCount(tx, (name) => name)})
    select id, ${fields}, ${eachCount(tx, (name) => name)} from cells join kept using (start)
    order by id`;
}

/** Summarises every period that is due, the shortest first. A run can stop or die at any point. */
export async function summariseCalls(sql: Sql, signal: AbortSignal, changed: Partial<Limits> = {}) {
  const limits = { ...LIMITS, ...changed };
  for (const [level, span] of SPANS.entries()) {
    const shorter = SPANS[level - 1] ?? '0';
    while (!signal.aborted) {
      const step = await inTurn(sql, async (tx) => {
        const periods = await nextDue(tx, span, shorter, limits);
        if (periods === undefined) return undefined;
        const change = await dropOutdated(tx, span, shorter, periods);
        return { periods, change, busy: await busyPeriods(tx, span, periods, limits) };
      });
      if (step?.change === undefined) break;
      const { periods, change, busy } = step;
      for (const shape of SHAPES) {
        // A shape has at least as many cells as any one of its fields has values.
        const hopeful = busy.filter(
          ({ calls, ...values }) =>
            calls > limits.callsPerStep ||
            shape.every((field) => (values[field] ?? 1) * limits.callsPerCell <= calls),
        );
        const some = `{${hopeful.map(({ period }) => period).join()}}`;
        if (signal.aborted) return;
        if (some !== NO_PERIODS)
          await inTurn(sql, (tx) => summarise(tx, span, shape, some, limits));
      }
      await inTurn(sql, async (tx) => {
        await tx`
          update call_changes set periods = periods - ${multirange(tx, periods)} where id = ${change}`;
        await tx`delete from call_changes where id = ${change} and isempty(periods)`;
        if (span === SPANS.at(-1)) return;
        await tx`
          insert into call_changes (periods, summarised_to)
          values (${multirange(tx, periods)}, ${length(tx, span)})`;
      });
    }
  }
}
