import type { Sql } from 'postgres';
import type { Cipher, Secrets } from '../../application/ports/secrets.js';

export const createSecrets = (sql: Sql, cipher: Cipher): Secrets => ({
  async save(owner, id, value) {
    await sql`
      insert into secrets (id, owner, sealed) values (${id}, ${owner}, ${cipher.seal(owner, value)})`;
  },
  async reveal(owner, id) {
    const [row] = await sql<{ sealed: string }[]>`select sealed from secrets where id = ${id}`;
    return row && cipher.open(owner, row.sealed);
  },
  async erase(owner, id) {
    await sql`delete from secrets where id = ${id} and owner = ${owner}`;
  },
});
