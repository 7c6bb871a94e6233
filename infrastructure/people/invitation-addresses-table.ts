import type { Fragment, Sql } from 'postgres';
import type {
  InvitationAddress,
  InvitationAddresses,
} from '../../application/ports/invitation-addresses.js';

export function createInvitationAddresses(sql: Sql): InvitationAddresses {
  const where = (condition: Fragment) =>
    sql<InvitationAddress[]>`select id, team, email from invitation_addresses where ${condition}`;
  return {
    async save({ id, team, email }, expiresAt) {
      await sql`
        insert into invitation_addresses (id, team, email, expires_at)
        values (${id}, ${team}, ${email}, ${new Date(expiresAt)})`;
    },
    inTeam: (team) => where(sql`team = ${team}`),
    sentTo: (email) => where(sql`lower(email) = lower(${email})`),
    expiredAt: (now) => where(sql`expires_at <= ${new Date(now)}`),
    async erase(id) {
      await sql`delete from invitation_addresses where id = ${id}`;
    },
  };
}
