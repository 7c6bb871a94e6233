import type postgres from 'postgres';
import type {
  IdentityKey,
  IdentityKeys,
  PublicJwk,
} from '../../application/ports/identity-keys.js';

type Row = Omit<IdentityKey, 'publicJwk' | 'signsFrom'> & { publicJwk: string; signsFrom: Date };

export const createIdentityKeys = (sql: postgres.Sql): IdentityKeys => ({
  async load() {
    const rows = await sql<Row[]>`
      select generation, public_jwk as "publicJwk", owner, sealed as "sealedPrivateKey",
        signs_from as "signsFrom" from identity_keys order by signs_from, generation`;
    return rows.map((row) => ({
      ...row,
      publicJwk: JSON.parse(row.publicJwk) as PublicJwk,
      signsFrom: row.signsFrom.getTime(),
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
