import type postgres from 'postgres';
import type { IdentityKeys, PublicJwk } from '../../application/ports/identity-keys.js';

interface Row {
  generation: number;
  public_jwk: string;
  sealed_private_key: string;
  signs_from: Date;
}

export const createIdentityKeys = (sql: postgres.Sql): IdentityKeys => ({
  async load() {
    const rows = await sql<Row[]>`select * from identity_keys order by signs_from, generation`;
    return rows.map((row) => ({
      generation: row.generation,
      publicJwk: JSON.parse(row.public_jwk) as PublicJwk,
      sealedPrivateKey: row.sealed_private_key,
      signsFrom: row.signs_from.getTime(),
    }));
  },

  async add({ generation, publicJwk, sealedPrivateKey, signsFrom }) {
    await sql`
      insert into identity_keys (generation, public_jwk, sealed_private_key, signs_from)
      values (${generation}, ${JSON.stringify(publicJwk)}, ${sealedPrivateKey}, ${new Date(signsFrom)})
      on conflict do nothing`;
  },

  async reseal(generation, sealed) {
    await sql`
      update identity_keys set sealed_private_key = ${sealed} where generation = ${generation}`;
  },

  async remove(generation) {
    await sql`delete from identity_keys where generation = ${generation}`;
  },
});
