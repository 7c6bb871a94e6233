import { z } from 'zod';
import {
  changeTeam,
  createTeam,
  leaveTeam,
  removeMember,
  setArchived,
  setRole,
} from '../../../application/access/teams.js';
import { anyPerson, inTeam } from '../../../application/use-case.js';
import { accessWith, type Asker } from '../../../domain/access/access.js';
import { mayInTeam } from '../../../domain/access/permissions.js';
import type { Team } from '../../../domain/access/team.js';
import { notFound } from '../../../domain/refusal.js';
import type { Api } from '../api.js';
import { id, name, slug } from '../fields.js';
import { pageInMemory, pageOf } from '../paging.js';
import {
  listQuery,
  memberSchema,
  publishingPolicy,
  teamDetailSchema,
  teamRole,
  teamSchema,
} from './schemas.js';
import { byName, memberViews, teamView } from './views.js';

const response = { 200: teamDetailSchema };

function detail(asker: Asker, team: Team | undefined) {
  if (team === undefined) throw notFound('team');
  const view = teamView({ ...asker, access: accessWith(asker.access, team) }, team);
  return { ...view, members: memberViews(asker.access, team) };
}

const named = (asker: Asker, team: string) => detail(asker, asker.access.teams.get(team));

export function teamRoutes(api: Api) {
  const route = api('Teams');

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
    body: z.strictObject({ role: teamRole }),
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
