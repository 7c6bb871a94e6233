import { z } from 'zod';
import {
  addressedTo,
  answerInvitation,
  revokeInvitation,
  sendInvitation,
} from '../../../application/access/invitations.js';
import type { InvitationAddress } from '../../../application/ports/invitation-addresses.js';
import type { Access } from '../../../domain/access/access.js';
import { INVITATION_DAYS, openInvitations, type Invitation } from '../../../domain/access/team.js';
import type { Api, ApiContext } from '../api.js';
import { idParams, noContent, teamParams } from '../fields.js';
import { askerOf, guardOf, inTeam, run, signedIn } from '../guards.js';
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

export function invitationRoutes(api: Api, { services }: ApiContext) {
  api.post('/teams/:team/invitations', {
    config: guardOf(sendInvitation),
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
    handler: async (request) =>
      view(askerOf(request).access, await run(request, sendInvitation, request.body)),
  });

  api.get('/teams/:team/invitations', {
    config: inTeam('read_accounts'),
    schema: { ...listing, summary: "List a team's open invitations", params: teamParams },
    async handler(request) {
      const addresses = await services.addresses.inTeam(request.params.team);
      return pageOfOpen(askerOf(request).access, addresses, request.query);
    },
  });

  api.delete('/teams/:team/invitations/:id', {
    config: guardOf(revokeInvitation),
    schema: { tags, summary: 'Revoke an invitation', params: teamItemParams, response: noContent },
    handler: (request) => run(request, revokeInvitation, request.params.id),
  });

  api.get('/invitations', {
    config: signedIn,
    schema: { ...listing, summary: "List the open invitations to the caller's email address" },
    async handler(request) {
      const asker = askerOf(request);
      return pageOfOpen(asker.access, await addressedTo(services, asker), request.query);
    },
  });

  for (const [answer, summary] of [
    ['accept', 'Accept an invitation, and join its team'],
    ['decline', 'Decline an invitation'],
  ] as const) {
    api.post(`/invitations/:id/${answer}`, {
      config: guardOf(answerInvitation),
      schema: { tags, summary, params: idParams, response: noContent },
      handler: (request) => run(request, answerInvitation, request.params.id, answer),
    });
  }
}
