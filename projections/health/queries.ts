import type { ISql } from 'postgres';
import type { HealthStatus } from '../../domain/health/check.js';
import type { Server } from '../../domain/server/server.js';
import { parseState } from '../rows.js';

/** The health of each server, by id. One whose present URL is unchecked is left out. */
export async function healthStatuses(sql: ISql, servers: readonly Server[]) {
  const endpoints = new Map(servers.map(({ id, endpoint }) => [id, endpoint]));
  const rows = await sql<{ server_id: string; state: string }[]>`
    select server_id, state from health_statuses
    where server_id = any(${[...endpoints.keys()]}::text[])`;
  const statuses = rows.map((row) => [row.server_id, parseState<HealthStatus>(row)] as const);
  return new Map(statuses.filter(([id, { endpoint }]) => endpoint === endpoints.get(id)));
}

/** The last health of every server that was ever checked, deleted ones too, by id. */
export async function allHealthStatuses(sql: ISql) {
  const rows = await sql<{ server_id: string; state: string }[]>`select * from health_statuses`;
  return new Map(rows.map((row) => [row.server_id, parseState<HealthStatus>(row)]));
}
