import { randomUUID } from 'node:crypto';
import type { Asker } from '../../domain/access/access.js';
import * as decide from '../../domain/access/invitation-decisions.js';
import { teams, type Team, type TeamEvent, type TeamRole } from '../../domain/access/team.js';
import { notFound, Refusal } from '../../domain/refusal.js';
import { DAY_MS } from '../../domain/time.js';
import { systemCommand, type Command } from '../command.js';
import type { InvitationAddress, InvitationAddresses } from '../ports/invitation-addresses.js';
import type { Services } from '../services.js';

export interface InvitingServices extends Services {
  readonly addresses: InvitationAddresses;
}

/** Decides on a team, and forgets the address of each invitation that this closes. */
async function execute(
  { commands, addresses }: InvitingServices,
  command: Command,
  team: string,
  decision: (team: Team | undefined) => TeamEvent[],
) {
  const { events } = await commands.execute(command, teams, team, decision);
  for (const { type, data } of events)
    if (type === 'InvitationClosed') await addresses.erase(data.id);
}

export interface InvitationRequest {
  readonly email: string;
  readonly role: TeamRole;
  readonly expiresInDays?: number | undefined;
}

export async function sendInvitation(
  services: InvitingServices,
  caller: Command & Asker,
  team: string,
  { email, role, expiresInDays = decide.INVITATION_DAYS.default }: InvitationRequest,
) {
  const { addresses } = services;
  const now = Date.now();
  const expiresAt = new Date(now + expiresInDays * DAY_MS).toISOString();
  const invitation = { id: randomUUID(), role, invitedBy: caller.actor, expiresAt };
  const earlier = (await addresses.sentTo(email)).map(({ id }) => id);
  await addresses.save({ id: invitation.id, team, email }, expiresAt);
  await execute(services, caller, team, (state) =>
    decide.invite(state, caller, { invitation, email, earlier }, now),
  ).catch(async (error: unknown) => {
    // After any other failure the event may be stored, so the address stays until it expires.
    if (error instanceof Refusal) await addresses.erase(invitation.id);
    throw error;
  });
  return { ...invitation, team, email };
}

/** The addresses of the invitations that were sent to the asker. */
export async function addressedTo({ addresses }: InvitingServices, { access, actor }: Asker) {
  const email = access.people.get(actor)?.email;
  return email === undefined ? [] : addresses.sentTo(email);
}

export async function answerInvitation(
  services: InvitingServices,
  caller: Command & Asker,
  id: string,
  answer: 'accept' | 'decline',
) {
  const address = (await addressedTo(services, caller)).find((each) => each.id === id);
  if (address === undefined) throw notFound('invitation');
  const now = Date.now();
  await execute(services, caller, address.team, (team) =>
    answer === 'accept'
      ? decide.acceptInvitation(team, caller, id, now)
      : decide.declineInvitation(team, id, now),
  );
}

export function revokeInvitation(
  services: InvitingServices,
  caller: Command & Asker,
  team: string,
  id: string,
) {
  const now = Date.now();
  return execute(services, caller, team, (state) =>
    decide.revokeInvitation(state, caller, id, now),
  );
}

export async function dropInvitations(
  { commands, addresses }: InvitingServices,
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
export async function forgetExpiredInvitations(services: InvitingServices) {
  const expired = await services.addresses.expiredAt(Date.now());
  await dropInvitations(services, systemCommand(), expired, 'expired');
}
