import { conflict, notFound } from '../refusal.js';
import { personWithEmail, type Asker } from './access.js';
import { invitationStatus } from './invitation-status.js';
import { permissionOver, teamRole } from './permissions.js';
import { permitted, requireInService } from './team-decisions.js';
import { isAtLeast, openInvitations, type Invitation, type Team, type TeamEvent } from './team.js';

const MAX_INVITATIONS = 200;

type Outcome = Extract<TeamEvent, { type: 'InvitationClosed' }>['data']['outcome'];

const closed = (id: string, outcome: Outcome): TeamEvent => ({
  type: 'InvitationClosed',
  data: { id, outcome },
});

function requireOpen(team: Team | undefined, id: string, now: number) {
  const invitation = team && openInvitations(team, now).find((each) => each.id === id);
  if (team === undefined || invitation === undefined) throw notFound('invitation');
  return { team, invitation };
}

/** `earlier` are the ids of the invitations to the same address, which this one replaces. */
export function invite(
  state: Team | undefined,
  asker: Asker,
  { invitation, email, earlier }: { invitation: Invitation; email: string; earlier: string[] },
  now: number,
): TeamEvent[] {
  const open = state ? openInvitations(state, now) : [];
  const replaced = open.filter(({ id }) => earlier.includes(id));
  const roles = [invitation, ...replaced].map(({ role }) => role);
  const team = permitted(state, asker, permissionOver(...roles));
  const invited = personWithEmail(asker.access, email);
  if (invited && teamRole(team, invited.id)) {
    throw conflict('already_member', 'That person is in the team. Change their role instead.');
  }
  if (open.length - replaced.length >= MAX_INVITATIONS) {
    throw conflict('limit_reached', `A team has at most ${MAX_INVITATIONS} open invitations.`);
  }
  const revoked = replaced.map(({ id }) => closed(id, 'revoked'));
  return [...revoked, { type: 'InvitationSent', data: invitation }];
}

export function revokeInvitation(state: Team | undefined, asker: Asker, id: string, now: number) {
  const { team, invitation } = requireOpen(state, id, now);
  permitted(team, asker, permissionOver(invitation.role));
  return [closed(id, 'revoked')];
}

/** The caller has established that the invitation is addressed to `actor`. */
export function acceptInvitation(
  state: Team | undefined,
  { access, actor }: Asker,
  id: string,
  now: number,
): TeamEvent[] {
  const { team, invitation } = requireOpen(state, id, now);
  const { role } = invitation;
  requireInService(team);
  if (invitationStatus(access, team, invitation) === 'lapsed') {
    const message = 'Whoever invited you can no longer give that role. Ask for a new invitation.';
    throw conflict('invitation_lapsed', message);
  }
  const accepted = closed(id, 'accepted');
  if (isAtLeast(teamRole(team, actor), role)) return [accepted];
  return [accepted, { type: 'MemberRoleSet', data: { person: actor, role } }];
}

export function declineInvitation(state: Team | undefined, id: string, now: number): TeamEvent[] {
  requireOpen(state, id, now);
  return [closed(id, 'declined')];
}

/** Closes an invitation that expired or whose person is erased, with no check of permission. */
export const dropInvitation = (team: Team | undefined, id: string, outcome: Outcome) =>
  team?.invitations.some((each) => each.id === id) ? [closed(id, outcome)] : [];
