import type { Sql } from 'postgres';
import type { LinkStore } from '../../application/ports/sign-in-links.js';
import type { Link } from '../../domain/sign-in/link.js';

export const createLinksTable = (sql: Sql): LinkStore => ({
  async add(digest, { id, person, source, issuedBy, expiresAt }) {
    // An admin's link replaces the last that an admin made for that person.
    await sql`
      with earlier as (
        delete from sign_in_links
        where person = ${person} and source = ${source} and source = 'admin')
      insert into sign_in_links (digest, id, person, source, issued_by, expires_at)
      values (${digest}, ${id}, ${person}, ${source}, ${issuedBy}, ${new Date(expiresAt)})`;
  },
  async find(digest) {
    const [row] = await sql<(Omit<Link, 'expiresAt'> & { expiresAt: Date })[]>`
      select id, person, source, issued_by as "issuedBy", expires_at as "expiresAt"
      from sign_in_links where digest = ${digest}`;
    return row && { ...row, expiresAt: +row.expiresAt };
  },
  async take(digest) {
    const taken = await sql<{ digest: string }[]>`
      delete from sign_in_links
      where digest = ${digest} or source = (
        select source from sign_in_links where digest = ${digest} and source = 'first_start')
      returning digest`;
    return taken.some((row) => row.digest === digest);
  },
  async removeOf(person) {
    await sql`delete from sign_in_links where ${person} in (person, issued_by)`;
  },
  async removeExpired(now) {
    await sql`delete from sign_in_links where expires_at <= ${new Date(now)}`;
  },
});
