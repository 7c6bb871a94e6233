// Stemming costs many times what storing a text does. So no projection does it, and no withdrawal or
// rebuild waits for it: the index is filled afterwards, and only with what has been approved.
import type { ISql } from 'postgres';
import type { TextWork } from '../../application/ports/text-work.js';
import type { Searched, SearchWords } from '../../domain/catalog/search-words.js';
import { withTexts } from './load.js';

/** A statement takes about this much text, since in the embedded database all others wait for it. */
const BYTES_AT_ONCE = 64 * 1024;

type Missing = Omit<Searched, 'text'> & { readonly bytes: number };

/** The smallest come first, so that a few huge definitions keep no others from being found. */
const missingFrom = (sql: ISql) => sql<Missing[]>`
  select e.server, e.kind, e.name, e.fingerprint, octet_length(d.text) as bytes
  from catalog_entries e join catalog_definitions d using (fingerprint)
  where e.audience = 'everyone' and not exists (
    select from catalog_search s
    where (s.server, s.kind, s.fingerprint) = (e.server, e.kind, e.fingerprint))
  order by bytes, e.server, e.kind, e.fingerprint`;

function* inRuns(missing: readonly Missing[]) {
  let [start, bytes] = [0, 0];
  for (const [index, each] of missing.entries()) {
    if ((bytes += each.bytes) < BYTES_AT_ONCE && index < missing.length - 1) continue;
    yield missing.slice(start, index + 1);
    [start, bytes] = [index + 1, 0];
  }
}

const store = (sql: ISql, rows: readonly SearchWords[]) => sql`
  insert into catalog_search
  select server, kind, fingerprint, qualified, listed, name, title, to_tsvector('english', name),
    setweight(to_tsvector('english', heading), 'A')
      || setweight(to_tsvector('english', replace(server, '-', ' ')), 'B')
      || setweight(to_tsvector('english', description), 'C') || to_tsvector('english', rest)
  from json_to_recordset(${JSON.stringify(rows)}::text::json) as given (
    server text, kind text, fingerprint text, qualified text, listed text, name text, title text,
    heading text, description text, rest text)
  on conflict do nothing`;

/**
 * Adds what the index lacks, and says whether that is all. Replicas that do so at once write the
 * same rows in the same order.
 */
export async function fillSearchIndex(sql: ISql, textWork: TextWork, signal: AbortSignal) {
  for (const run of inRuns(await missingFrom(sql))) {
    const texts = await withTexts(sql, run, String);
    const { value } = await textWork.run('catalog search', 'searchWords', texts);
    if (value === undefined || signal.aborted) return false;
    await store(sql, value);
  }
  return true;
}

export async function pruneSearchIndex(sql: ISql) {
  await sql`
    delete from catalog_search s where not exists (
      select from catalog_entries e
      where (e.server, e.kind, e.fingerprint) = (s.server, s.kind, s.fingerprint))`;
}
