import type { Sql } from 'postgres';
import type { Consent, ConsentStore } from '../../application/ports/connections.js';
import type { Cipher } from '../../application/ports/secrets.js';
import { credentialDigest as digestOf } from '../../domain/access/credential.js';

type Row = Omit<Consent, 'expiresAt'> & {
  expiresAt: Date;
  session: string | null;
  sealed: string | null;
};

const ownerOf = (state: string) => `consent:${digestOf(state)}`;

export function createConsentStore(sql: Sql, cipher: Cipher): ConsentStore {
  async function find(secret: string) {
    const [row] = await sql<Row[]>`
      select person, server_id as "serverId", terms, drift_watch as "driftWatch",
        expires_at as "expiresAt", session, sealed
      from consents where digest = ${digestOf(secret)}`;
    return row && { ...row, expiresAt: row.expiresAt.getTime() };
  }

  return {
    async addLink(link, { person, serverId, terms, driftWatch, expiresAt }) {
      await sql`
        insert into consents (digest, person, server_id, terms, drift_watch, expires_at)
        values (${digestOf(link)}, ${person}, ${serverId}, ${terms}, ${driftWatch},
          ${new Date(expiresAt)})`;
    },
    async findLink(link) {
      const found = await find(link);
      return found?.session === null ? found : undefined;
    },
    async begin(link, state, { session, verifier, expiresAt }) {
      const { count } = await sql`
        update consents set digest = ${digestOf(state)}, session = ${session},
          owner = ${ownerOf(state)}, sealed = ${cipher.seal(ownerOf(state), verifier)},
          expires_at = ${new Date(expiresAt)}
        where digest = ${digestOf(link)} and session is null`;
      return count === 1;
    },
    async findState(state) {
      const found = await find(state);
      if (!found?.session || !found.sealed) return undefined;
      const verifier = cipher.open(ownerOf(state), found.sealed);
      return { ...found, session: found.session, verifier };
    },
    end: async (state) =>
      (await sql`delete from consents where digest = ${digestOf(state)}`).count === 1,
    async removeOf(person) {
      await sql`delete from consents where person = ${person}`;
    },
    async removeExpired(now) {
      await sql`delete from consents where expires_at < ${new Date(now)}`;
    },
  };
}
