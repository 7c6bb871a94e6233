import type { ISql } from 'postgres';
import type { TimelineEntry } from '../../domain/review/timeline.js';
import { parseState } from '../rows.js';

/** The entries that begin before revision `before`, newest first. */
export async function serverTimeline(sql: ISql, serverId: string, before: number, limit: number) {
  const rows = await sql<{ state: string }[]>`
    select state from timeline_entries where server_id = ${serverId} and first_revision < ${before}
    order by first_revision desc limit ${limit}`;
  return rows.map(parseState<TimelineEntry>);
}

/** The revision at which the server as a whole was last approved, as of `revision`. */
export async function lastApproval(sql: ISql, serverId: string, revision: number) {
  const [row] = await sql<{ first_revision: number }[]>`
    select first_revision from timeline_entries
    where server_id = ${serverId} and type = 'ServerApproved' and first_revision <= ${revision}
    order by first_revision desc limit 1`;
  return row?.first_revision;
}
