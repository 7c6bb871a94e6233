import type { ISql } from 'postgres';
import { KINDS } from '../../domain/capability/capability.js';
import { folded } from '../../domain/catalog/search-words.js';
import type { Capability } from '../../domain/server/capability-state.js';
import type { ServerRef } from '../../domain/server/server.js';
import { parseState } from '../rows.js';
import { parseServer } from '../server-replay/tables.js';

const IDENTIFIERS = Object.values(KINDS).map(({ identifier }) => identifier);
const SEARCHED_FIELDS = [...new Set(['name', 'title', 'description', ...IDENTIFIERS])];

/** The text in which a search finds any part of a word, as soon as a definition is approved. */
export function searchable(text: string): string {
  const definition = JSON.parse(text) as Record<string, unknown>;
  const values = SEARCHED_FIELDS.map((field) => definition[field]);
  return folded(values.filter((value) => typeof value === 'string').join('\n'));
}

/** The servers that have anything in the catalog, ordered by slug. */
export async function catalogServers(sql: ISql, after: string | undefined, limit: number) {
  const rows = await sql<{ state: string; capabilities: number }[]>`
    select s.state, e.capabilities from catalog_servers s cross join lateral (
      select count(*)::int as capabilities from catalog_entries
      where server_id = s.id and audience = 'everyone') e
    where s.slug > ${after ?? ''} and e.capabilities > 0 order by s.slug limit ${limit}`;
  return rows.map((row) => ({ server: parseServer(row), capabilities: row.capabilities }));
}

export const serverRevisions = (sql: ISql) =>
  sql<(ServerRef & { revision: number })[]>`
    select id, slug, revision from catalog_servers where not deleted`;

/** All that a server lists, whether or not it may be served. */
export async function listedCapabilities(sql: ISql, serverId: string) {
  const rows = await sql<{ state: string }[]>`
    select state from catalog_capabilities where server_id = ${serverId}`;
  return rows.map(parseState<Capability>).filter(({ gone }) => !gone);
}
