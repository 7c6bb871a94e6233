import { z } from 'zod';
import { isActivePerson } from '../../../domain/access/access.js';
import { mayInTeam } from '../../../domain/access/permissions.js';
import * as decide from '../../../domain/access/team-decisions.js';
import { teams, type Team, type TeamEvent } from '../../../domain/access/team.js';
import { invalid, notFound } from '../../../domain/refusal.js';
import type { Api, ApiContext } from '../api.js';
import { id, name, noContent, slug, teamParams as params } from '../fields.js';
import { callerOf, inTeam, onPlatform, signedIn, type Caller } from '../guards.js';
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

function detail({ access, actor }: Caller, team: Team | undefined) {
  if (team === undefined) throw notFound('team');
  const view = teamView({ access: decide.accessWith(access, team), actor }, team);
  return { ...view, members: memberViews(access, team) };
}

type Change = (
  caller: Caller,
  team: string,
  decision: (team: Team | undefined) => TeamEvent[],
) => Promise<z.output<typeof teamDetailSchema>>;

function memberRoutes(api: Api, change: Change) {
  api.get('/teams/:team/members', {
    config: inTeam('read'),
    schema: {
      tags,
      summary: "List a team's members by name",
      params,
      querystring: listQuery,
      response: { 200: pageOf(memberSchema) },
    },
    handler(request) {
      const caller = callerOf(request);
      const { members } = detail(caller, caller.access.teams.get(request.params.team));
      return pageInMemory(members, request.query, byName);
    },
  });

  api.put('/teams/:team/members/:id', {
    config: inTeam('manage_members'),
    schema: {
      tags,
      summary: "Set a member's role. A platform admin can also add a member so",
      params: teamItemParams,
      body: z.strictObject({ role: teamRole }),
      response,
    },
    handler(request) {
      const caller = callerOf(request);
      return change(caller, request.params.team, (team) =>
        decide.setRole(team, caller, request.params.id, request.body.role),
      );
    },
  });

  api.delete('/teams/:team/members/:id', {
    config: inTeam('manage_members'),
    schema: { tags, summary: 'Remove a member', params: teamItemParams, response: noContent },
    async handler(request, reply) {
      const caller = callerOf(request);
      await change(caller, request.params.team, (team) =>
        decide.removeMember(team, caller, request.params.id),
      );
      reply.status(204);
    },
  });

  api.post('/teams/:team/leave', {
    config: inTeam('read'),
    schema: { tags, summary: 'Leave a team', params, response: noContent },
    async handler(request, reply) {
      const caller = callerOf(request);
      await change(caller, request.params.team, (team) =>
        decide.removeMember(team, caller, caller.actor),
      );
      reply.status(204);
    },
  });
}

export function teamRoutes(api: Api, { services: { commands } }: ApiContext) {
  const change: Change = async (caller, team, decision) =>
    detail(caller, (await commands.execute(caller, teams, team, decision)).state);

  api.post('/teams', {
    config: onPlatform('manage_platform'),
    schema: {
      tags,
      summary: 'Create a team, owned by the caller unless `owner` is given',
      body: z.strictObject({ slug, name, owner: id.optional() }),
      response: { 201: teamDetailSchema },
    },
    handler(request, reply) {
      const caller = callerOf(request);
      const data = { ...request.body, owner: request.body.owner ?? caller.actor };
      if (!isActivePerson(caller.access, data.owner))
        throw invalid('owner', 'is not an active person');
      reply.status(201);
      return change(caller, data.slug, (team) => decide.createTeam(team, data));
    },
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
      const caller = callerOf(request);
      const { access, actor } = caller;
      const readable = [...access.teams.values()].filter((team) =>
        mayInTeam(access, actor, team, 'read'),
      );
      const { items, next } = pageInMemory(readable, request.query, (team) => team.slug);
      return { items: items.map((team) => teamView(caller, team)), next };
    },
  });

  api.get('/teams/:team', {
    config: inTeam('read'),
    schema: { tags, summary: 'Read a team, with its members', params, response },
    handler(request) {
      const caller = callerOf(request);
      return detail(caller, caller.access.teams.get(request.params.team));
    },
  });

  api.patch('/teams/:team', {
    config: inTeam('manage_team'),
    schema: {
      tags,
      summary: 'Rename a team, or override its publishing policy',
      params,
      body: z.strictObject({ name, publishingPolicy: publishingPolicy.nullable() }).partial(),
      response,
    },
    handler(request) {
      const caller = callerOf(request);
      return change(caller, request.params.team, (team) =>
        decide.changeTeam(team, caller, request.body),
      );
    },
  });

  for (const [verb, summary] of [
    ['archive', 'Make a team read-only, and take its servers and gateways out of service'],
    ['restore', 'Bring an archived team back into service'],
  ]) {
    api.post(`/teams/:team/${verb}`, {
      config: inTeam('manage_team'),
      schema: { tags, summary, params, response },
      handler(request) {
        const caller = callerOf(request);
        return change(caller, request.params.team, (team) =>
          decide.setArchived(team, caller, verb === 'archive'),
        );
      },
    });
  }

  memberRoutes(api, change);
}
