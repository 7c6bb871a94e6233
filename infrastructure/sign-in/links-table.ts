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
    return (await sql`delete from sign_in_links where digest = ${digest}`).count > 0;
  },
  async removeExpired(now) {
    await sql`delete from sign_in_links where expires_at <= ${new Date(now)}`;
  },
});
