import type { Sql } from 'postgres';
import type { SessionStore } from '../../application/ports/sessions.js';

export const createSessionStore = (sql: Sql): SessionStore => ({
  async add(digest, { id, person, beganAt, usedAt }, keep) {
    await sql`
      with surplus as (
        delete from sessions where digest in (
          select digest from sessions where person = ${person}
          order by used_at desc offset ${keep - 1}))
      insert into sessions (digest, id, person, began_at, used_at)
      values (${digest}, ${id}, ${person}, ${new Date(beganAt)}, ${new Date(usedAt)})`;
  },
  async find(digest) {
    const [row] = await sql<{ id: string; person: string; began_at: Date; used_at: Date }[]>`
      select id, person, began_at, used_at from sessions where digest = ${digest}`;
    return row && { id: row.id, person: row.person, beganAt: +row.began_at, usedAt: +row.used_at };
  },
  async touch(digest, now) {
    await sql`update sessions set used_at = ${new Date(now)} where digest = ${digest}`;
  },
  async remove({ id, person }) {
    await sql`delete from sessions where person = ${person} and id = ${id}`;
  },
  async removeOf(person) {
    await sql`delete from sessions where person = ${person}`;
  },
  async removeExpired({ idleMs, lifetimeMs }, now) {
    await sql`
      delete from sessions
      where used_at < ${new Date(now - idleMs)} or began_at < ${new Date(now - lifetimeMs)}`;
  },
});
