import type { ISql } from 'postgres';
import type { Listed } from '../../domain/capability/capability.js';
import type { Server, ServerStatus } from '../../domain/server/server.js';
import { parseServer } from '../server-replay/tables.js';

export interface CurrentServer {
  readonly server: Server;
  readonly revision: number;
  readonly listed: readonly Pick<Listed, 'kind' | 'fingerprint'>[];
}

export async function findServer(sql: ISql, slug: string): Promise<Server | undefined> {
  const [row] = await sql<{ state: string }[]>`
    select state from history_servers where slug = ${slug} and not deleted`;
  return row && parseServer(row);
}

interface ServerFilter {
  readonly ids?: readonly string[] | undefined;
  readonly teams?: readonly string[] | undefined;
  readonly status?: ServerStatus | undefined;
  readonly after?: string | undefined;
  readonly limit: number;
}

/** Servers by slug, each with what it lists at its very revision. */
export async function currentServers(sql: ISql, filter: ServerFilter): Promise<CurrentServer[]> {
  const { ids, teams, status, after = '', limit } = filter;
  const rows = await sql<{ state: string; revision: number; listed: CurrentServer['listed'] }[]>`
    select s.state, s.revision, (
      select coalesce(json_agg(json_build_object('kind', kind, 'fingerprint', fingerprint)), '[]')
      from history_capabilities where server_id = s.id and status <> 'gone') as listed
    from history_servers s
    where not s.deleted and s.slug > ${after}
      ${ids ? sql`and s.id = any(${ids}::text[])` : sql``}
      ${teams ? sql`and s.team = any(${teams}::text[])` : sql``}
      ${status ? sql`and s.status = ${status}` : sql``}
    order by s.slug limit ${limit}`;
  return rows.map(({ revision, listed, ...row }) => ({
    server: parseServer(row),
    revision,
    listed,
  }));
}

export async function allServers(sql: ISql): Promise<Server[]> {
  const rows = await sql<{ state: string }[]>`
    select state from history_servers where not deleted order by slug`;
  return rows.map(parseServer);
}
