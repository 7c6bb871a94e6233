import type { ISql } from 'postgres';
import type { HealthStatus } from '../../domain/health/check.js';
import type { Server } from '../../domain/server/server.js';
import { parseState } from '../rows.js';

/**
 * The last check of each of `servers`, by id, which may be of an earlier URL. Without `servers`, of
 * every server that was ever checked, deleted ones too.
 */
export async function healthStatuses(sql: ISql, servers?: readonly Server[]) {
  const rows = await sql<{ server_id: string; state: string }[]>`
    select server_id, state from health_statuses
    ${servers ? sql`where server_id = any(${servers.map(({ id }) => id)}::text[])` : sql``}`;
  return new Map(rows.map((row) => [row.server_id, parseState<HealthStatus>(row)]));
}
