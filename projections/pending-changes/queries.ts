import type { ISql } from 'postgres';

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
