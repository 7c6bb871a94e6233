import { z } from 'zod';
import { createGateway, editGateway } from '../../../application/gateways/save-gateway.js';
import {
  deleteGateway,
  gatewayRights,
  requireManageable,
  requireReadable,
} from '../../../domain/gateway/gateway-decisions.js';
import { gateways } from '../../../domain/gateway/gateway.js';
import type { Api, ApiContext } from '../api.js';
import { noContent, slug, slugParams as params } from '../fields.js';
import { callerOf, signedIn, type Guard } from '../guards.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { gatewayDetailSchema, gatewayEdit, gatewayInput, gatewaySchema } from './schemas.js';
import { gatewayDetail, gatewayView } from './views.js';

const tags = ['Gateways'];
const response = { 200: gatewayDetailSchema };

const onGateway = (check: typeof requireReadable): { access: Guard } => ({
  access: (caller, path) => void check(caller, caller.access.gateways.get(path.slug ?? '')),
});

export function gatewayRoutes(api: Api, context: ApiContext) {
  const { services } = context;

  api.post('/gateways', {
    config: signedIn,
    schema: {
      tags,
      summary: 'Create a gateway: of a team, or without `team` of the platform',
      body: gatewayInput,
      response: { 201: gatewayDetailSchema },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const gateway = await createGateway(services, caller, request.body);
      reply.status(201);
      return gatewayDetail(context, caller, gateway);
    },
  });

  api.get('/gateways', {
    config: signedIn,
    schema: {
      tags,
      summary: 'List the gateways that the caller may use, manage or audit',
      querystring: z.strictObject({ team: slug.optional(), ...pageQuery(slug) }),
      response: { 200: pageOf(gatewaySchema) },
    },
    handler(request) {
      const caller = callerOf(request);
      const { team } = request.query;
      const rights = gatewayRights(caller);
      const readable = [...caller.access.gateways.values()].filter(
        (gateway) => (team === undefined || gateway.team === team) && rights(gateway).read,
      );
      const { items, next } = pageInMemory(readable, request.query, (gateway) => gateway.slug);
      return { items: items.map((gateway) => gatewayView(context, caller, gateway)), next };
    },
  });

  api.get('/gateways/:slug', {
    config: onGateway(requireReadable),
    schema: { tags, summary: 'Read a gateway, with what it serves and why not', params, response },
    handler(request) {
      const caller = callerOf(request);
      const gateway = requireReadable(caller, caller.access.gateways.get(request.params.slug));
      return gatewayDetail(context, caller, gateway);
    },
  });

  api.patch('/gateways/:slug', {
    config: onGateway(requireManageable),
    schema: {
      tags,
      summary: 'Change a gateway. `servers` and `grants` each replace the whole list',
      params,
      body: gatewayEdit,
      response,
    },
    async handler(request) {
      const caller = callerOf(request);
      const gateway = await editGateway(services, caller, request.params.slug, request.body);
      return gatewayDetail(context, caller, gateway);
    },
  });

  api.delete('/gateways/:slug', {
    config: onGateway(requireManageable),
    schema: { tags, summary: 'Delete a gateway', params, response: noContent },
    async handler(request, reply) {
      const caller = callerOf(request);
      await services.commands.execute(caller, gateways, request.params.slug, (gateway) =>
        deleteGateway(gateway, caller),
      );
      reply.status(204);
    },
  });
}
