import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import {
  changeTeam,
  createTeam,
  leaveTeam,
  removeMember,
  setArchived,
  setRole,
} from '../../../application/access/teams.js';
import { accessWith } from '../../../domain/access/access.js';
import { mayInTeam } from '../../../domain/access/permissions.js';
import type { Team } from '../../../domain/access/team.js';
import { notFound } from '../../../domain/refusal.js';
import type { Api } from '../api.js';
import { id, name, noContent, slug, teamParams as params } from '../fields.js';
import { askerOf, guardOf, inTeam, run, signedIn } from '../guards.js';
import { pageInMemory, pageOf } from '../paging.js';
import {
  listQuery,
  memberSchema,
  publishingPolicy,
  teamDetailSchema,
  teamItemParams,
  teamRole,
  teamSchema,
} from './schemas.js';
import { byName, memberViews, teamView } from './views.js';

const tags = ['Teams'];
const response = { 200: teamDetailSchema };

function detail(request: FastifyRequest, team: Team | undefined) {
  if (team === undefined) throw notFound('team');
  const asker = askerOf(request);
  const view = teamView({ ...asker, access: accessWith(asker.access, team) }, team);
  return { ...view, members: memberViews(asker.access, team) };
}

const named = (request: FastifyRequest<{ Params: { team: string } }>) =>
  detail(request, askerOf(request).access.teams.get(request.params.team));

function memberRoutes(api: Api) {
  api.get('/teams/:team/members', {
    config: inTeam('read'),
    schema: {
      tags,
      summary: "List a team's members by name",
      params,
      querystring: listQuery,
      response: { 200: pageOf(memberSchema) },
    },
    handler: (request) => pageInMemory(named(request).members, request.query, byName),
  });

  api.put('/teams/:team/members/:id', {
    config: guardOf(setRole),
    schema: {
      tags,
      summary: "Set a member's role. A platform admin can also add a member so",
      params: teamItemParams,
      body: z.strictObject({ role: teamRole }),
      response,
    },
    handler: async (request) =>
      detail(request, await run(request, setRole, request.params.id, request.body.role)),
  });

  api.delete('/teams/:team/members/:id', {
    config: guardOf(removeMember),
    schema: { tags, summary: 'Remove a member', params: teamItemParams, response: noContent },
    handler: (request) => run(request, removeMember, request.params.id),
  });

  api.post('/teams/:team/leave', {
    config: guardOf(leaveTeam),
    schema: { tags, summary: 'Leave a team', params, response: noContent },
    handler: (request) => run(request, leaveTeam),
  });
}

export function teamRoutes(api: Api) {
  api.post('/teams', {
    config: guardOf(createTeam),
    schema: {
      tags,
      summary: 'Create a team, owned by the caller unless `owner` is given',
      body: z.strictObject({ slug, name, owner: id.optional() }),
      response: { 201: teamDetailSchema },
    },
    handler: async (request) => detail(request, await run(request, createTeam, request.body)),
  });

  api.get('/teams', {
    config: signedIn,
    schema: {
      tags,
      summary: 'List the teams that the caller may read',
      querystring: listQuery,
      response: { 200: pageOf(teamSchema) },
    },
    handler(request) {
      const asker = askerOf(request);
      const { access, actor } = asker;
      const readable = [...access.teams.values()].filter((team) =>
        mayInTeam(access, actor, team, 'read'),
      );
      const { items, next } = pageInMemory(readable, request.query, (team) => team.slug);
      return { items: items.map((team) => teamView(asker, team)), next };
    },
  });

  api.get('/teams/:team', {
    config: inTeam('read'),
    schema: { tags, summary: 'Read a team, with its members', params, response },
    handler: named,
  });

  api.patch('/teams/:team', {
    config: guardOf(changeTeam),
    schema: {
      tags,
      summary: 'Rename a team, or override its publishing policy',
      params,
      body: z.strictObject({ name, publishingPolicy: publishingPolicy.nullable() }).partial(),
      response,
    },
    handler: async (request) => detail(request, await run(request, changeTeam, request.body)),
  });

  for (const [verb, summary] of [
    ['archive', 'Make a team read-only, and take its servers and gateways out of service'],
    ['restore', 'Bring an archived team back into service'],
  ]) {
    api.post(`/teams/:team/${verb}`, {
      config: guardOf(setArchived),
      schema: { tags, summary, params, response },
      handler: async (request) =>
        detail(request, await run(request, setArchived, verb === 'archive')),
    });
  }

  memberRoutes(api);
}
