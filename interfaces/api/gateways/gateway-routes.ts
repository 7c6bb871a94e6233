import { z } from 'zod';
import { createGateway } from '../../../application/gateways/create-gateway.js';
import { requireInTeam, requireOnPlatform } from '../../../domain/access/permissions.js';
import type { Api, ApiContext } from '../api.js';
import { capabilityRef, id, label, slug, text } from '../fields.js';
import { callerOf, signedIn } from '../guards.js';

export function gatewayRoutes(api: Api, { services, appUrl }: ApiContext) {
  api.post('/gateways', {
    config: signedIn,
    schema: {
      tags: ['Gateways'],
      summary: 'Create a gateway: of a team, or without `team` of the platform',
      body: z.strictObject({
        slug,
        name: label(100),
        description: text(2000).default(''),
        team: slug.optional(),
        servers: z.array(z.strictObject({ slug, capabilities: z.array(capabilityRef).optional() })),
        grants: z
          .array(z.union([z.strictObject({ team: slug }), z.strictObject({ person: id })]))
          .default([]),
      }),
      response: { 201: z.object({ id: z.string(), slug: z.string(), url: z.string() }) },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const { team } = request.body;
      if (team === undefined) requireOnPlatform(caller.access, caller.actor, 'manage_platform');
      else requireInTeam(caller.access, caller.actor, team, 'manage_gateways');
      const gateway = await createGateway(services, caller, request.body);
      reply.status(201);
      return { ...gateway, url: `${appUrl}/mcp/${gateway.slug}` };
    },
  });
}
