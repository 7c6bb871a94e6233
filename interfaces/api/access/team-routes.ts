import { z } from 'zod';
import {
  addressedTo,
  answerInvitation,
  openAmong,
  revokeInvitation,
  sendInvitation,
} from '../../../application/access/invitations.js';
import {
  changeTeam,
  createTeam,
  leaveTeam,
  removeMember,
  setArchived,
  setRole,
} from '../../../application/access/teams.js';
import type { InvitationAddress } from '../../../application/ports/invitation-addresses.js';
import { anyPerson, inTeam } from '../../../application/use-case.js';
import { accessWith, type Access, type Asker } from '../../../domain/access/access.js';
import { mayInTeam } from '../../../domain/access/permissions.js';
import { INVITATION_DAYS, type Invitation, type Team } from '../../../domain/access/team.js';
import { component, id, name, slug, time } from '../../../domain/fields.js';
import { notFound } from '../../../domain/refusal.js';
import type { ApiContext, Routes } from '../api.js';
import { pageInMemory, pageOf } from '../paging.js';
import {
  byName,
  email,
  listQuery,
  memberSchema,
  memberViews,
  personRef,
  personRefSchema,
  publishingPolicy,
  teamDetailSchema,
  teamRoleSchema,
  teamSchema,
  teamView,
} from './views.js';

const response = { 200: teamDetailSchema };

function detail(asker: Asker, team: Team | undefined) {
  if (team === undefined) throw notFound('team');
  const view = teamView({ ...asker, access: accessWith(asker.access, team) }, team);
  return { ...view, members: memberViews(asker.access, team) };
}

const named = (asker: Asker, team: string) => detail(asker, asker.access.teams.get(team));

export function teamRoutes(route: Routes) {
  route.post('/teams', createTeam, {
    summary: 'Create a team, owned by the caller unless `owner` is given',
    body: z.strictObject({ slug, name, owner: id.optional() }),
    response: { 201: teamDetailSchema },
    handler: async ({ asker, body, run }) => detail(asker, await run(body)),
  });

  route.get('/teams', anyPerson, {
    summary: 'List the teams that the caller may read',
    query: listQuery,
    response: { 200: pageOf(teamSchema) },
    handler({ asker, query }) {
      const { access, actor } = asker;
      const readable = [...access.teams.values()].filter((team) =>
        mayInTeam(access, actor, team, 'read'),
      );
      const { items, next } = pageInMemory(readable, query, (team) => team.slug);
      return { items: items.map((team) => teamView(asker, team)), next };
    },
  });

  route.get('/teams/:team', inTeam('read'), {
    summary: 'Read a team, with its members',
    response,
    handler: ({ asker, team }) => named(asker, team),
  });

  route.patch('/teams/:team', changeTeam, {
    summary: 'Rename a team, or override its publishing policy',
    body: z.strictObject({ name, publishingPolicy: publishingPolicy.nullable() }).partial(),
    response,
    handler: async ({ asker, body, run }) => detail(asker, await run(body)),
  });

  for (const [verb, summary] of [
    ['archive', 'Make a team read-only, and take its servers and gateways out of service'],
    ['restore', 'Bring an archived team back into service'],
  ] as const) {
    route.post(`/teams/:team/${verb}`, setArchived, {
      summary,
      response,
      handler: async ({ asker, run }) => detail(asker, await run(verb === 'archive')),
    });
  }

  route.get('/teams/:team/members', inTeam('read'), {
    summary: "List a team's members by name",
    query: listQuery,
    response: { 200: pageOf(memberSchema) },
    handler: ({ asker, team, query }) => pageInMemory(named(asker, team).members, query, byName),
  });

  route.put('/teams/:team/members/:id', setRole, {
    summary: "Set a member's role. A platform admin can also add a member so",
    body: z.strictObject({ role: teamRoleSchema }),
    response,
    handler: async ({ asker, params, body, run }) => detail(asker, await run(params.id, body.role)),
  });

  route.delete('/teams/:team/members/:id', removeMember, {
    summary: 'Remove a member',
    handler: ({ params, run }) => run(params.id),
  });

  route.post('/teams/:team/leave', leaveTeam, {
    summary: 'Leave a team',
    handler: ({ run }) => run(),
  });
}

const invitationSchema = component('Invitation', {
  id: z.string(),
  team: z.string(),
  teamName: z.string(),
  email: z.string(),
  role: teamRoleSchema,
  invitedBy: personRefSchema,
  expiresAt: time,
});

const listing = { query: listQuery, response: { 200: pageOf(invitationSchema) } };

const invitationView = (access: Access, invitation: Invitation & InvitationAddress) => ({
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
  const open = openAmong(access, addresses).map((each) => invitationView(access, each));
  return pageInMemory(open, query, ({ expiresAt, id }) => expiresAt + id);
}

export function invitationRoutes(route: Routes, { services }: ApiContext) {
  route.post('/teams/:team/invitations', sendInvitation, {
    summary: 'Invite an email address, replacing any open invitation to it. No mail is sent',
    body: z.strictObject({
      email,
      role: teamRoleSchema.default('member'),
      expiresInDays: z.int().min(1).max(INVITATION_DAYS.max).default(INVITATION_DAYS.default),
    }),
    response: { 201: invitationSchema },
    handler: async ({ asker, body, run }) => invitationView(asker.access, await run(body)),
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
