import type { ISql } from 'postgres';
import type { CapabilityKind, Definition } from '../../domain/capability/capability.js';
import { parseQuery } from '../../domain/catalog/search-words.js';

interface CatalogFilter {
  readonly server?: string | undefined;
  readonly kind?: CapabilityKind | undefined;
  /** Only a search has scores. */
  readonly after?:
    readonly [server: string, kind: string, name: string, score?: number] | undefined;
  readonly limit: number;
}

type Entry = Definition & { server: string; server_id: string; score?: number };

/** What everyone may be served. */
const entries = (sql: ISql, { server, kind }: CatalogFilter) => sql`
  select server_id, server, kind, name, fingerprint from catalog_entries
  where audience = 'everyone'
    ${server === undefined ? sql`` : sql`and server = ${server}`}
    ${kind === undefined ? sql`` : sql`and kind = ${kind}`}`;

/** A page of the catalog by server, kind and name, and the size of all pages. */
export async function listCatalog(sql: ISql, filter: CatalogFilter) {
  const [server, kind, name] = filter.after ?? ['', '', ''];
  const rows = await sql<Entry[]>`
    select e.*, d.text from (${entries(sql, filter)}) e join catalog_definitions d using (fingerprint)
    where (server, kind, name) > (${server}, ${kind}, ${name})
    order by server, kind, name limit ${filter.limit}`;
  const [{ total }] = await sql<[{ total: number }]>`
    select count(*) as total from (${entries(sql, filter)}) e`;
  return { rows, total };
}

/**
 * Each term must occur: in some form as words, or as typed within a name, a title or a description.
 * Terms such as "the" need not, unless there are no others.
 *
 * The score puts the very name that agents see first, and then a whole name or title. The rest goes
 * by where the words occur, and by how much of the name they make up. It depends on no other entry,
 * so pages do not shift when the catalog changes.
 */
function matches(sql: ISql, search: string, filter: CatalogFilter) {
  const { whole, phrase, anyWord, parts, split, unsplit } = parseQuery(search);
  return sql`
    with terms as (
      select part, words, split <> '' and numnode(words) = 0 as is_filler
      from unnest(${parts}::text[], ${split}::text[], ${unsplit}::text[]) t (part, split, unsplit),
        lateral (select plainto_tsquery('english', split) || plainto_tsquery('english', unsplit)) w (words)
    ), needed as materialized (
      select part, words from terms where not is_filler or (select bool_and(is_filler) from terms)
    ), asked as materialized (select to_tsquery('english', ${anyWord}) as any_word)
    select e.*, coalesce(1e6 * (
        20 * (${whole} in (s.qualified, s.listed))::int
        + 10 * (${phrase} <> '' and ${phrase} in (s.name, s.title))::int
        + ts_rank(s.words, any_word) + ts_rank(s.name_words, any_word, 8)
        + (select avg((strpos(s.qualified, part) > 0)::int)::float8 from needed) / 4
      ), 0)::int as score
    from (${entries(sql, filter)}) e cross join asked join catalog_definitions d using (fingerprint)
      left join catalog_search s using (server, kind, fingerprint)
    where not exists (
      select from needed t where (
        s.words @@ t.words or strpos(e.server, part) > 0 or strpos(d.search, part) > 0
        or starts_with(s.qualified, part) or s.listed = part) is not true)`;
}

/** As `listCatalog`, of what matches `search`, and with the best match first. */
export async function searchCatalog(sql: ISql, search: string, filter: CatalogFilter) {
  const [server, kind, name, score = 2 ** 30] = filter.after ?? ['', '', ''];
  const rows = await sql<(Entry & { total: number; is_entry: boolean })[]>`
    with found as (${matches(sql, search, filter)})
    select total, page.*, d.text, page.name is not null as is_entry
    from (select count(*) as total from found) counted left join (
      select * from found
      where (-score, server, kind, name) > (${-score}::int, ${server}, ${kind}, ${name})
      order by score desc, server, kind, name limit ${filter.limit}) page on true
      left join catalog_definitions d using (fingerprint)
    order by score desc, server, kind, name`;
  return { rows: rows.filter((row) => row.is_entry), total: rows[0]?.total ?? 0 };
}
