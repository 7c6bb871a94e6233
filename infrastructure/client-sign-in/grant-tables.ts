import type { Sql } from 'postgres';
import type { GrantStore } from '../../application/ports/client-sign-in.js';
import type { Consent } from '../../domain/client-sign-in/authorization.js';
import type { Chain } from '../../domain/client-sign-in/rotation.js';

export const createGrantStore = (sql: Sql): GrantStore => ({
  async addCode(digest, consent) {
    await sql`
      insert into authorization_codes (digest, consent, expires_at)
      values (${digest}, ${JSON.stringify(consent)}, ${new Date(consent.expiresAt)})`;
  },
  async findCode(digest) {
    const [row] = await sql<{ consent: string }[]>`
      select consent from authorization_codes where digest = ${digest}`;
    return row && (JSON.parse(row.consent) as Consent);
  },
  async spendCode(digest) {
    const { count } = await sql`
      update authorization_codes set spent = true where digest = ${digest} and not spent`;
    return count > 0;
  },
  async addChain(grant, { current, steps }, expiresAt) {
    await sql`
      insert into refresh_chains (grant_id, current, steps, expires_at)
      values (${grant}, ${current}, ${JSON.stringify(steps)}, ${new Date(expiresAt)})`;
  },
  async findChain(grant) {
    const [row] = await sql<{ current: string; steps: string }[]>`
      select current, steps from refresh_chains where grant_id = ${grant}`;
    return row && { current: row.current, steps: JSON.parse(row.steps) as Chain['steps'] };
  },
  async advanceChain(grant, from, { current, steps }) {
    const { count } = await sql`
      update refresh_chains set current = ${current}, steps = ${JSON.stringify(steps)}
      where grant_id = ${grant} and current = ${from.current}`;
    return count > 0;
  },
  async removeExpired(now) {
    await sql`delete from authorization_codes where expires_at <= ${new Date(now)}`;
    await sql`delete from refresh_chains where expires_at <= ${new Date(now)}`;
  },
});
