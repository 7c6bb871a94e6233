import { randomUUID } from 'node:crypto';
import type { Access, Asker } from '../../domain/access/access.js';
import * as decide from '../../domain/access/invitation-decisions.js';
import { invitationStatus } from '../../domain/access/invitation-status.js';
import { openInvitations, teams, type TeamRole } from '../../domain/access/team.js';
import { notFound } from '../../domain/refusal.js';
import { DAY_MS } from '../../domain/time.js';
import { systemCommand, type Command } from '../command.js';
import type { InvitationAddress } from '../ports/invitation-addresses.js';
import type { ReadServices, Services } from '../services.js';
import { anyPerson, inTeam, useCase } from '../use-case.js';
import { undoIfRefused } from '../with-secret.js';
import { decideOnTeam } from './teams.js';

export interface InvitationRequest {
  readonly email: string;
  readonly role: TeamRole;
  readonly expiresInDays: number;
}

export const sendInvitation = useCase(
  inTeam('manage_members'),
  async (asked, { email, role, expiresInDays }: InvitationRequest) => {
    const { services, asker, team } = asked;
    const { addresses } = services;
    const now = Date.now();
    const expiresAt = new Date(now + expiresInDays * DAY_MS).toISOString();
    const invitation = { id: randomUUID(), role, invitedBy: asker.actor, expiresAt };
    const earlier = (await addresses.sentTo(email)).map(({ id }) => id);
    await addresses.save({ id: invitation.id, team, email }, expiresAt);
    const inviting = decideOnTeam(asked, (state) =>
      decide.invite(state, asker, { invitation, email, earlier }, now),
    );
    await undoIfRefused(inviting, () => addresses.erase(invitation.id));
    return { ...invitation, team, email, status: 'open' as const };
  },
);

/** The addresses of the invitations that were sent to the asker. */
export async function addressedTo({ addresses }: ReadServices, { access, actor }: Asker) {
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

/** The invitations among `addresses` that have not been closed and have not expired. */
export const openAmong = (access: Access, addresses: readonly InvitationAddress[]) =>
  addresses.flatMap((address) => {
    const team = access.teams.get(address.team);
    const found = team && openInvitations(team, Date.now()).find(({ id }) => id === address.id);
    return found ? [{ ...found, ...address, status: invitationStatus(access, team, found) }] : [];
  });
