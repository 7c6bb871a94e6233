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
import { waysInOf } from '../../../application/access/ways-in.js';
import type { InvitationAddress } from '../../../application/ports/invitation-addresses.js';
import type { ReadServices } from '../../../application/services.js';
import { anyPerson, inTeam } from '../../../application/use-case.js';
import { accessWith, byName, type Access, type Asker } from '../../../domain/access/access.js';
import { INVITATION_STATUSES } from '../../../domain/access/invitation-status.js';
import { readableTeams } from '../../../domain/access/permissions.js';
import { INVITATION_DAYS, type Team } from '../../../domain/access/team.js';
import { component, id, name, slug, time } from '../../../domain/fields.js';
import { teamWarnings } from '../../../domain/impact/team-warnings.js';
import { existing } from '../../../domain/refusal.js';
import type { ApiContext, Routes } from '../api.js';
import { pageInMemory, pageInOrder, pageOf } from '../paging.js';
import {
  departureQuery,
  email,
  listQuery,
  memberSchema,
  memberView,
  personRef,
  personRefSchema,
  approveCosmetic,
  publishingPolicy,
  teamDetailSchema,
  teamRoleSchema,
  teamSchema,
  teamView,
} from './views.js';

const detailQuery = z.strictObject({
  members: z
    .enum(['true', 'false'])
    .optional()
    .describe('`false` leaves `members` empty, so that the answer does not grow with the team.'),
});
const withDetail = { query: detailQuery, response: { 200: teamDetailSchema } };

/** `state` may be a command's outcome, which the asker's access rules do not hold yet. */
async function teamDetail(
  services: ReadServices,
  asker: Asker,
  state: Team | undefined,
  query: z.output<typeof detailQuery> = {},
) {
  const team = existing(state, 'team');
  const access = accessWith(asker.access, team);
  const members = Array.from(query.members === 'false' ? [] : team.members.keys(), (id) =>
    personRef(access, id),
  )
    .map((person) => ({ person, key: byName(person) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .flatMap(({ person }) => memberView(access, team, person));
  const ways = await waysInOf(services, access, team.owners.keys());
  const warnings = teamWarnings(access, ways, team);
  return { ...teamView({ ...asker, access }, team), members, warnings };
}

export function teamRoutes(route: Routes, { services }: ApiContext) {
  const detail = teamDetail.bind(null, services);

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
      const readable = readableTeams(asker.access, asker.actor, query.cursor);
      const { items, next } = pageInOrder(readable, query.limit, (team) => team.slug);
      return { items: items.map((team) => teamView(asker, team)), next };
    },
  });

  route.get('/teams/:team', inTeam('read'), {
    summary: 'Read a team, with its members',
    ...withDetail,
    handler: ({ asker, team, query }) => detail(asker, asker.access.teams.get(team), query),
  });

  route.patch('/teams/:team', changeTeam, {
    summary: 'Rename a team, or set its policies',
    body: z
      .strictObject({ name, publishingPolicy: publishingPolicy.nullable(), approveCosmetic })
      .partial(),
    ...withDetail,
    handler: async ({ asker, body, query, run }) => detail(asker, await run(body), query),
  });

  for (const [verb, summary] of [
    ['archive', 'Make a team read-only, and take its servers and gateways out of service'],
    ['restore', 'Bring an archived team back into service'],
  ] as const) {
    route.post(`/teams/:team/${verb}`, setArchived, {
      summary,
      ...withDetail,
      handler: async ({ asker, query, run }) => detail(asker, await run(verb === 'archive'), query),
    });
  }

  route.get('/teams/:team/members', inTeam('read'), {
    summary: "List a team's members by name",
    query: listQuery,
    response: { 200: pageOf(memberSchema) },
    handler({ asker: { access }, team: slug, query }) {
      const team = existing(access.teams.get(slug), 'team');
      const members = access.memberships.by('team').inGroup(slug, query.cursor);
      const { items, next } = pageInOrder(members, query.limit, byName);
      return { items: items.flatMap((member) => memberView(access, team, member)), next };
    },
  });

  route.put('/teams/:team/members/:id', setRole, {
    summary: "Set a member's role. A platform admin can also add a member so",
    body: z.strictObject({ role: teamRoleSchema }),
    ...withDetail,
    handler: async ({ asker, params, body, query, run }) =>
      detail(asker, await run(params.id, body.role), query),
  });

  route.delete('/teams/:team/members/:id', removeMember, {
    summary: 'Remove a member',
    query: departureQuery,
    handler: ({ params, query, run }) => run(params.id, query),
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
  status: z
    .enum(INVITATION_STATUSES)
    .describe(
      'Only an `open` one can be accepted. A `lapsed` one gives what its sender no longer can.',
    ),
  invitedBy: personRefSchema,
  expiresAt: time,
});

const listing = { query: listQuery, response: { 200: pageOf(invitationSchema) } };

const invitationView = (access: Access, invitation: ReturnType<typeof openAmong>[number]) => ({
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
