import type { Fragment, Sql } from 'postgres';
import type { SessionStore } from '../../application/ports/sessions.js';

async function sessionsWhere(sql: Sql, condition: Fragment) {
  const rows = await sql<{ id: string; person: string; began: Date; used: Date }[]>`
    select id, person, began_at as began, used_at as used from sessions where ${condition}`;
  return rows.map(({ id, person, began, used }) => ({
    id,
    person,
    beganAt: +began,
    usedAt: +used,
  }));
}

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
  find: async (digest) => (await sessionsWhere(sql, sql`digest = ${digest}`))[0],
  of: (people) => sessionsWhere(sql, sql`person = any(${people})`),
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
