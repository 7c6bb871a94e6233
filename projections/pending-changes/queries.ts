import type { ISql } from 'postgres';
import type { Position } from '../../domain/events.js';
import type { Notice } from '../../domain/webhooks/notices.js';
import { parseState } from '../rows.js';

/** The pending-changes count of each of the servers with these ids. */
export async function pendingCounts(sql: ISql, serverIds: readonly string[]) {
  const rows = await sql<{ server_id: string; pending: number }[]>`
    select server_id, pending from pending_counts where server_id = any(${serverIds}::text[])`;
  return new Map(rows.map((row) => [row.server_id, row.pending]));
}

/** The servers that wait for review or have pending changes, among those of `teams`. */
export async function awaitingReview(sql: ISql, teams: readonly string[]) {
  const rows = await sql<{ id: string }[]>`
    select s.id from pending_servers s join pending_counts c on c.server_id = s.id
    where not s.deleted and s.team = any(${teams}::text[])
      and (s.status = 'pending' or c.pending > 0)`;
  return rows.map(({ id }) => id);
}

/** The notices after a place in the log and from a time on, in the log's order. */
export async function noticesAfter(sql: ISql, after: Position, from: string, limit: number) {
  const rows = await sql<{ position: Position; state: string }[]>`
    select position, state from notices
    where position > ${after} and at >= ${from}::text::timestamptz order by position limit ${limit}`;
  return rows.map((row) => ({ position: row.position, notice: parseState<Notice>(row) }));
}
