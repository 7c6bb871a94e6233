import { z } from 'zod';
import {
  addressedTo,
  answerInvitation,
  revokeInvitation,
  sendInvitation,
  type InvitingServices,
} from '../../../application/access/invitations.js';
import type { InvitationAddress } from '../../../application/ports/invitation-addresses.js';
import type { Access } from '../../../domain/access/access.js';
import { INVITATION_DAYS, openInvitations } from '../../../domain/access/invitation-decisions.js';
import type { Invitation } from '../../../domain/access/team.js';
import type { Api } from '../api.js';
import { idParams, noContent, teamParams } from '../fields.js';
import { callerOf, inTeam, signedIn } from '../guards.js';
import { pageInMemory, pageOf } from '../paging.js';
import { email, invitationSchema, listQuery, teamItemParams, teamRole } from './schemas.js';
import { personRef } from './views.js';

const tags = ['Invitations'];
const listing = { tags, querystring: listQuery, response: { 200: pageOf(invitationSchema) } };

const view = (access: Access, invitation: Invitation & InvitationAddress) => ({
  ...invitation,
  teamName: access.teams.get(invitation.team)?.name ?? invitation.team,
  invitedBy: personRef(access, invitation.invitedBy),
});

/** The open invitations among `addresses`, the first to expire first. */
function pageOfOpen(
  access: Access,
  addresses: InvitationAddress[],
  query: z.output<typeof listQuery>,
) {
  const open = addresses.flatMap((address) => {
    const team = access.teams.get(address.team);
    const found = team && openInvitations(team, Date.now()).find(({ id }) => id === address.id);
    return found ? [view(access, { ...found, ...address })] : [];
  });
  return pageInMemory(open, query, ({ expiresAt, id }) => expiresAt + id);
}

export function invitationRoutes(api: Api, services: InvitingServices) {
  api.post('/teams/:team/invitations', {
    config: inTeam('manage_members'),
    schema: {
      tags,
      summary: 'Invite an email address, replacing any open invitation to it. No mail is sent',
      params: teamParams,
      body: z.strictObject({
        email,
        role: teamRole.default('member'),
        expiresInDays: z.int().min(1).max(INVITATION_DAYS.max).default(INVITATION_DAYS.default),
      }),
      response: { 201: invitationSchema },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const invitation = await sendInvitation(services, caller, request.params.team, request.body);
      reply.status(201);
      return view(caller.access, invitation);
    },
  });

  api.get('/teams/:team/invitations', {
    config: inTeam('read_accounts'),
    schema: { ...listing, summary: "List a team's open invitations", params: teamParams },
    async handler(request) {
      const addresses = await services.addresses.inTeam(request.params.team);
      return pageOfOpen(callerOf(request).access, addresses, request.query);
    },
  });

  api.delete('/teams/:team/invitations/:id', {
    config: inTeam('manage_members'),
    schema: { tags, summary: 'Revoke an invitation', params: teamItemParams, response: noContent },
    async handler(request, reply) {
      await revokeInvitation(services, callerOf(request), request.params.team, request.params.id);
      reply.status(204);
    },
  });

  api.get('/invitations', {
    config: signedIn,
    schema: { ...listing, summary: "List the open invitations to the caller's email address" },
    async handler(request) {
      const caller = callerOf(request);
      return pageOfOpen(caller.access, await addressedTo(services, caller), request.query);
    },
  });

  for (const [answer, summary] of [
    ['accept', 'Accept an invitation, and join its team'],
    ['decline', 'Decline an invitation'],
  ] as const) {
    api.post(`/invitations/:id/${answer}`, {
      config: signedIn,
      schema: { tags, summary, params: idParams, response: noContent },
      async handler(request, reply) {
        await answerInvitation(services, callerOf(request), request.params.id, answer);
        reply.status(204);
      },
    });
  }
}
