// Fills `call_records` by plain SQL, with calls that are the same on every run.
import { summariseCalls } from '../../infrastructure/calls/summarise.js';
import { TEAM } from '../support/ledger.js';

const BATCH = 20_000;

/** The id of caller number `n`. */
export const callerId = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;

/**
 * Adds `count` calls, spread evenly over the `spanMs` before `end`.
 *
 * Callers and tools are drawn with a skew, so those with low numbers are common and those with high
 * numbers rare. Each caller uses one gateway and `toolsEach` of the tools; with `toolsEach: tools`
 * any caller calls any tool. Gateway `g<n>` and server `s<n>` belong to the team `TEAM` if `n` is a
 * multiple of 5. Tool `t<n>` is on server `n % servers`, and its fingerprint is the SHA-256 of its
 * name. One call in 100 is denied, under a name of its own. With `sealed`, none waits for a seal.
 */
export async function seedCalls(sql, count, options = {}) {
  const { end = Date.now(), spanMs = 90 * 86_400_000, sealed = true } = options;
  const { callers = 200, gateways = 10, servers = 20, tools = 200, toolsEach = 10 } = options;
  const draw = (salt) => sql`((hashint8extended(n, ${salt}::int) & 1048575) / 1048576::float8)`;
  const teamOf = (n) => sql`case ${n} % 5 when 0 then ${TEAM} else 'team-' || ${n} % 5 end`;
  const idOf = (prefix, n) => sql`${prefix} || lpad(${n}::text, 12, '0')`;
  for (let first = 0; first < count; first += BATCH) {
    await sql.begin(async (tx) => {
      await tx`
        insert into call_records
        select (lpad(to_hex(ms), 12, '0') || '70008' || lpad(to_hex(n), 15, '0'))::uuid,
          to_timestamp(ms / 1000::float8), 'user', ${idOf('00000000-0000-4000-8000-', sql`caller`)},
          ${idOf('00000001-0000-4000-8000-', sql`caller`)},
          ${idOf('00000002-0000-4000-8000-', sql`gateway`)}, 'g' || gateway, ${teamOf(sql`gateway`)},
          ${idOf('00000003-0000-4000-8000-', sql`server`)}, 's' || server, ${teamOf(sql`server`)},
          case tool % 20 when 19 then 'prompt' else 'tool' end,
          's' || server || '__' || coalesce(capability, md5(n::text)), capability,
          encode(sha256(capability::bytea), 'hex'), outcome, null, n % 200, n % 900, n % 9000
        from generate_series(${first}::int, ${Math.min(first + BATCH, count) - 1}::int) n,
          lateral (select
            ${end - spanMs}::bigint + (n * ${spanMs / count}::float8)::bigint as ms,
            floor(${draw(1)} ^ 2 * ${callers}::int)::int as caller, ${draw(2)} as luck offset 0) a,
          lateral (select caller % ${gateways}::int as gateway,
            (caller + floor(${draw(3)} ^ 2 * ${toolsEach}::int)::int) % ${tools}::int as tool,
            case when luck < 0.0001 then 'cancelled' when luck < 0.01 then 'denied'
              when luck < 0.05 then 'tool_error' else 'ok' end as outcome offset 0) b,
          lateral (select tool % ${servers}::int as server,
            case when outcome <> 'denied' then 't' || tool end as capability) c`;
      if (sealed) await tx`delete from unsealed_calls where at < ${new Date(end)}`;
    });
  }
}

/** Does now what the job that summarises calls would do over the next seconds or minutes. */
export const summariseNow = (sql, limits = {}) =>
  summariseCalls(sql, new AbortController().signal, { quietMs: 0, ...limits });
