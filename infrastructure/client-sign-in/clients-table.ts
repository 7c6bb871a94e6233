import type { Sql } from 'postgres';
import type { ClientStore, RegisteredClient } from '../../application/ports/client-sign-in.js';

export const createClientStore = (sql: Sql): ClientStore => ({
  async add({ id, name, redirectUris, secretDigest }, keep) {
    await sql`
      with surplus as (
        delete from registered_clients where allowed_at is null and id in (
          select id from registered_clients where allowed_at is null
          order by registered_at desc offset ${keep - 1}))
      insert into registered_clients (id, name, redirect_uris, secret_digest)
      values (${id}, ${name}, ${redirectUris}, ${secretDigest})`;
  },
  async find(id) {
    const [row] = await sql<RegisteredClient[]>`
      select id, name, redirect_uris as "redirectUris", secret_digest as "secretDigest"
      from registered_clients where id = ${id}`;
    return row;
  },
  async markAllowed(id, now) {
    await sql`update registered_clients set allowed_at = ${new Date(now)} where id = ${id}`;
  },
  async removeAllowedBefore(time) {
    await sql`delete from registered_clients where allowed_at < ${new Date(time)}`;
  },
});
