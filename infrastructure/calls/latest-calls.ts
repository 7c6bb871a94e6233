import type { ISql } from 'postgres';
import type { LatestCalls } from '../../application/ports/latest-calls.js';
import type { LatestCall } from '../../domain/health/trouble.js';

type Row = Omit<LatestCall, 'at'> & { serverId: string; at: Date };

export const createLatestCalls =
  (sql: ISql): LatestCalls =>
  async (servers, limit) => {
    // With `=` the planner may walk all calls by time. A range leaves it only the server's index.
    const rows = await sql<Row[]>`
      select wanted.id as "serverId", at, kind, capability, outcome, reason
      from unnest(${servers.map(({ id }) => id)}::text[], ${servers.map(({ slug }) => slug)}::text[])
        wanted (id, slug), lateral (
          select server_id, at, kind, capability, outcome, reason from call_records
          where server between wanted.slug and wanted.slug
          order by server desc, at desc limit ${limit}
        ) latest
      where server_id = wanted.id order by at desc`;
    const calls = new Map(servers.map(({ id }): [string, LatestCall[]] => [id, []]));
    for (const { serverId, at, ...call } of rows) {
      calls.get(serverId)?.push({ ...call, at: at.toISOString() });
    }
    return calls;
  };
