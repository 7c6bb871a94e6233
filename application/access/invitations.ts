import { randomUUID } from 'node:crypto';
import type { Asker } from '../../domain/access/access.js';
import * as decide from '../../domain/access/invitation-decisions.js';
import { teams, type TeamRole } from '../../domain/access/team.js';
import { notFound, Refusal } from '../../domain/refusal.js';
import { DAY_MS } from '../../domain/time.js';
import { systemCommand, type Command } from '../command.js';
import type { InvitationAddress } from '../ports/invitation-addresses.js';
import type { Services } from '../services.js';
import { anyPerson, inTeam, useCase } from '../use-case.js';
import { decideOnTeam } from './teams.js';

export interface InvitationRequest {
  readonly email: string;
  readonly role: TeamRole;
  readonly expiresInDays: number;
}

export const sendInvitation = useCase(
  inTeam('manage_members'),
  async (asked, wanted: InvitationRequest) => {
    const { email, role, expiresInDays } = wanted;
    const {
      services: { addresses },
      asker,
      team,
    } = asked;
    const now = Date.now();
    const expiresAt = new Date(now + expiresInDays * DAY_MS).toISOString();
    const invitation = { id: randomUUID(), role, invitedBy: asker.actor, expiresAt };
    const earlier = (await addresses.sentTo(email)).map(({ id }) => id);
    await addresses.save({ id: invitation.id, team, email }, expiresAt);
    await decideOnTeam(asked, (state) =>
      decide.invite(state, asker, { invitation, email, earlier }, now),
    ).catch(async (error: unknown) => {
      // After any other failure the event may be stored, so the address stays until it expires.
      if (error instanceof Refusal) await addresses.erase(invitation.id);
      throw error;
    });
    return { ...invitation, team, email };
  },
);

/** The addresses of the invitations that were sent to the asker. */
export async function addressedTo(
  { addresses }: Pick<Services, 'addresses'>,
  { access, actor }: Asker,
) {
  const email = access.people.get(actor)?.email;
  return email === undefined ? [] : addresses.sentTo(email);
}

export const answerInvitation = useCase(
  anyPerson,
  async (asked, id: string, answer: 'accept' | 'decline') => {
    const address = (await addressedTo(asked.services, asked.asker)).find((each) => each.id === id);
    if (address === undefined) throw notFound('invitation');
    const now = Date.now();
    await decideOnTeam({ ...asked, team: address.team }, (team, asker) =>
      answer === 'accept'
        ? decide.acceptInvitation(team, asker, id, now)
        : decide.declineInvitation(team, id, now),
    );
  },
);

export const revokeInvitation = useCase(inTeam('manage_members'), (asked, id: string) => {
  const now = Date.now();
  return decideOnTeam(asked, (team, asker) => decide.revokeInvitation(team, asker, id, now));
});

export async function dropInvitations(
  { commands, addresses }: Services,
  command: Command,
  dropped: readonly InvitationAddress[],
  outcome: 'revoked' | 'expired',
) {
  for (const { id, team } of dropped) {
    await commands.execute(command, teams, team, (state) =>
      decide.dropInvitation(state, id, outcome),
    );
    await addresses.erase(id);
  }
}

/** An invitation stops working when it expires. This only forgets its address. */
export async function forgetExpiredInvitations(services: Services) {
  const expired = await services.addresses.expiredAt(Date.now());
  await dropInvitations(services, systemCommand(), expired, 'expired');
}
