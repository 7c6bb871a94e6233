import type { Sql } from 'postgres';
import type { ResourceLinks } from '../../application/ports/resource-links.js';
import type { Listed } from '../../domain/capability/capability.js';

const LIFETIME = '1 hour';
const MAX_LINKS_PER_CALLER = 10_000;

export const createResourceLinks = (sql: Sql): ResourceLinks => ({
  async add(keys, callerId, { kind, name, fingerprint }) {
    // The keys are written in order, so that two results with the same links cannot deadlock.
    await sql`
      insert into resource_links (key, caller_id, kind, name, fingerprint)
      select key, ${callerId}, ${kind}, ${name}, ${fingerprint}
      from unnest(${keys.toSorted()}::text[]) key
      on conflict (key) do update set kind = excluded.kind, name = excluded.name,
        fingerprint = excluded.fingerprint, given_at = now()`;
  },

  async giverOf(key) {
    const [giver] = await sql<Listed[]>`
      select kind, name, fingerprint from resource_links
      where key = ${key} and given_at > now() - ${LIFETIME}::text::interval`;
    return giver;
  },
});

/** Erases the links that have expired, and each caller's oldest beyond the bound. */
export async function eraseOldLinks(sql: Sql) {
  await sql`
    delete from resource_links where key in (
      select key from (
        select key, given_at, row_number() over (partition by caller_id order by given_at desc) as place
        from resource_links) ranked
      where place > ${MAX_LINKS_PER_CALLER} or given_at < now() - ${LIFETIME}::text::interval)`;
}
