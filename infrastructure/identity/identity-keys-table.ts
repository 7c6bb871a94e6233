import type postgres from 'postgres';
import type { IdentityKeys, PublicJwk } from '../../application/ports/identity-keys.js';

interface Row {
  generation: number;
  public_jwk: string;
  owner: string;
  sealed: string;
  signs_from: Date;
}

export const createIdentityKeys = (sql: postgres.Sql): IdentityKeys => ({
  async load() {
    const rows = await sql<Row[]>`select * from identity_keys order by signs_from, generation`;
    return rows.map((row) => ({
      generation: row.generation,
      publicJwk: JSON.parse(row.public_jwk) as PublicJwk,
      owner: row.owner,
      sealedPrivateKey: row.sealed,
      signsFrom: row.signs_from.getTime(),
    }));
  },

  async add({ generation, publicJwk, owner, sealedPrivateKey, signsFrom }) {
    await sql`
      insert into identity_keys (generation, public_jwk, owner, sealed, signs_from)
      values (${generation}, ${JSON.stringify(publicJwk)}, ${owner}, ${sealedPrivateKey},
        ${new Date(signsFrom)})
      on conflict do nothing`;
  },

  async remove(generation) {
    await sql`delete from identity_keys where generation = ${generation}`;
  },
});
