import type { ISql } from 'postgres';
import { KINDS, type CapabilityKind, type Definition } from '../../domain/capability/capability.js';
import type { Capability } from '../../domain/server/capability-state.js';
import type { ServerRef } from '../../domain/server/server.js';
import { parseState } from '../rows.js';
import { parseServer } from '../server-replay/tables.js';

const IDENTIFIERS = Object.values(KINDS).map(({ identifier }) => identifier);
const SEARCHED_FIELDS = [...new Set(['name', 'title', 'description', ...IDENTIFIERS])];

/** The form in which both definitions and queries are compared. SQL text cannot hold a NUL. */
export const folded = (text: string) =>
  text.toWellFormed().normalize('NFKC').toLowerCase().replaceAll('\0', ' ');

/** The words by which a definition can be found. */
export function searchable(text: string): string {
  const definition = JSON.parse(text) as Record<string, unknown>;
  const values = SEARCHED_FIELDS.map((field) => definition[field]);
  return folded(values.filter((value) => typeof value === 'string').join('\n'));
}

interface CatalogFilter {
  readonly server?: string | undefined;
  readonly kind?: CapabilityKind | undefined;
  /** Words that must all occur in the definition's name, title or description, or in the slug. */
  readonly search?: string | undefined;
  readonly after?: readonly [server: string, kind: string, name: string] | undefined;
  readonly limit: number;
}

/** What everyone may be served, ordered by server, kind and name. */
export function searchCatalog(sql: ISql, { server, kind, search, after, limit }: CatalogFilter) {
  const words = folded(search ?? '').match(/\S+/g) ?? [];
  return sql<(Definition & { server: string })[]>`
    select e.server, e.kind, e.name, e.fingerprint, d.text
    from catalog_entries e join catalog_definitions d using (fingerprint)
    where e.audience = 'everyone'
      ${server === undefined ? sql`` : sql`and e.server = ${server}`}
      ${kind === undefined ? sql`` : sql`and e.kind = ${kind}`}
      ${after ? sql`and (e.server, e.kind, e.name) > (${after[0]}, ${after[1]}, ${after[2]})` : sql``}
      and not exists (
        select from unnest(${words}::text[]) word
        where strpos(d.search, word) = 0 and strpos(e.server, word) = 0)
    order by e.server, e.kind, e.name limit ${limit}`;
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
