import { z } from 'zod';
import {
  addressedTo,
  answerInvitation,
  revokeInvitation,
  sendInvitation,
} from '../../../application/access/invitations.js';
import type { InvitationAddress } from '../../../application/ports/invitation-addresses.js';
import { anyPerson, inTeam } from '../../../application/use-case.js';
import type { Access } from '../../../domain/access/access.js';
import { INVITATION_DAYS, openInvitations, type Invitation } from '../../../domain/access/team.js';
import type { Api, ApiContext } from '../api.js';
import { pageInMemory, pageOf } from '../paging.js';
import { email, invitationSchema, listQuery, teamRole } from './schemas.js';
import { personRef } from './views.js';

const listing = { query: listQuery, response: { 200: pageOf(invitationSchema) } };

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
  const route = api('Invitations');

  route.post('/teams/:team/invitations', sendInvitation, {
    summary: 'Invite an email address, replacing any open invitation to it. No mail is sent',
    body: z.strictObject({
      email,
      role: teamRole.default('member'),
      expiresInDays: z.int().min(1).max(INVITATION_DAYS.max).default(INVITATION_DAYS.default),
    }),
    response: { 201: invitationSchema },
    handler: async ({ asker, body, run }) => view(asker.access, await run(body)),
  });

  route.get('/teams/:team/invitations', inTeam('read_accounts'), {
    ...listing,
    summary: "List a team's open invitations",
    async handler({ asker, params, query }) {
      const addresses = await services.addresses.inTeam(params.team);
      return pageOfOpen(asker.access, addresses, query);
    },
  });

  route.delete('/teams/:team/invitations/:id', revokeInvitation, {
    summary: 'Revoke an invitation',
    handler: ({ params, run }) => run(params.id),
  });

  route.get('/invitations', anyPerson, {
    ...listing,
    summary: "List the open invitations to the caller's email address",
    async handler({ asker, query }) {
      return pageOfOpen(asker.access, await addressedTo(services, asker), query);
    },
  });

  for (const [answer, summary] of [
    ['accept', 'Accept an invitation, and join its team'],
    ['decline', 'Decline an invitation'],
  ] as const) {
    route.post(`/invitations/:id/${answer}`, answerInvitation, {
      summary,
      handler: ({ params, run }) => run(params.id, answer),
    });
  }
}
