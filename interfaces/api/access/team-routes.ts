import { z } from 'zod';
import { createTeam } from '../../../domain/access/team-decisions.js';
import { teams } from '../../../domain/access/team.js';
import type { Api, ApiContext } from '../api.js';
import { label, slug } from '../fields.js';
import { callerOf, onPlatform } from '../guards.js';

const tags = ['Teams'];

export function teamRoutes(api: Api, { services }: ApiContext) {
  api.post('/teams', {
    config: onPlatform('manage_platform'),
    schema: {
      tags,
      summary: 'Create a team, owned by the caller',
      body: z.strictObject({ slug, name: label(100) }),
      response: { 201: z.object({ slug: z.string(), name: z.string() }) },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const data = { ...request.body, owner: caller.actor };
      await services.commands.execute(caller, teams, data.slug, (team) => createTeam(team, data));
      reply.status(201);
      return data;
    },
  });
}
