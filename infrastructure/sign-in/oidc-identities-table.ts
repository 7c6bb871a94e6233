import type { Sql } from 'postgres';
import type { OidcIdentities, OidcIdentity } from '../../application/ports/oidc.js';

export const createOidcIdentities = (sql: Sql): OidcIdentities => ({
  async find(issuer, subject) {
    const [row] = await sql<OidcIdentity[]>`
      select person, mapped_teams as "mappedTeams" from oidc_identities
      where issuer = ${issuer} and subject = ${subject}`;
    return row;
  },
  async bind(issuer, subject, person) {
    await sql`
      insert into oidc_identities (issuer, subject, person)
      values (${issuer}, ${subject}, ${person}) on conflict do nothing`;
  },
  async boundAmong(issuer, people) {
    const rows = await sql<{ person: string }[]>`
      select person from oidc_identities where issuer = ${issuer} and person = any(${people})`;
    return rows.map(({ person }) => person);
  },
  async setMappedTeams(issuer, person, teams) {
    await sql`
      update oidc_identities set mapped_teams = ${teams}
      where issuer = ${issuer} and person = ${person}`;
  },
  async forget(people) {
    return sql<OidcIdentity[]>`
      delete from oidc_identities where person = any(${people})
      returning person, mapped_teams as "mappedTeams"`;
  },
});
