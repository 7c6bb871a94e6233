import type { ISql } from 'postgres';
import type { Release } from '../../domain/release/release.js';
import type { ServerRef } from '../../domain/server/server.js';
import { parseState } from '../rows.js';

interface ReleaseFilter {
  readonly id?: string | undefined;
  /** Only those submitted before this revision. */
  readonly before?: number | undefined;
  readonly limit: number;
}

/** A server's releases, newest first, each with the revisions of its submission and its approval. */
export async function releasesOf(
  sql: ISql,
  serverId: string,
  { id, before, limit }: ReleaseFilter,
) {
  const rows = await sql<{ revision: number; approvedAt: number | null; state: string }[]>`
    select revision, approved_at as "approvedAt", state from history_releases
    where server_id = ${serverId} ${id ? sql`and id = ${id}` : sql``}
      ${before === undefined ? sql`` : sql`and revision < ${before}`}
    order by revision desc limit ${limit}`;
  return rows.map(({ state, ...row }) => ({ ...row, release: parseState<Release>({ state }) }));
}

export const serversWithLapsedReleases = (sql: ISql, now: number) =>
  sql<ServerRef[]>`
    select id, slug from history_servers
    where id in (select server_id from history_releases where deadline <= ${now})`;
