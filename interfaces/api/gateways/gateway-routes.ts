import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import {
  createGateway,
  deleteGateway,
  editGateway,
} from '../../../application/gateways/manage-gateways.js';
import { gatewayRights, requireReadable } from '../../../domain/gateway/managing.js';
import type { Api, ApiContext } from '../api.js';
import { noContent, slug, slugParams as params } from '../fields.js';
import { askerOf, guardOf, run, signedIn } from '../guards.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { gatewayDetailSchema, gatewayEdit, gatewayInput, gatewaySchema } from './schemas.js';
import { gatewayDetail, gatewayView } from './views.js';

const tags = ['Gateways'];
const response = { 200: gatewayDetailSchema };

const named = (request: FastifyRequest) => {
  const asker = askerOf(request);
  return requireReadable(
    asker,
    asker.access.gateways.get((request.params as { slug: string }).slug),
  );
};

export function gatewayRoutes(api: Api, context: ApiContext) {
  api.post('/gateways', {
    config: guardOf(createGateway),
    schema: {
      tags,
      summary: 'Create a gateway: of a team, or without `team` of the platform',
      body: gatewayInput,
      response: { 201: gatewayDetailSchema },
    },
    handler: async (request) =>
      gatewayDetail(context, askerOf(request), await run(request, createGateway, request.body)),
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
      const asker = askerOf(request);
      const { team } = request.query;
      const rights = gatewayRights(asker);
      const readable = [...asker.access.gateways.values()].filter(
        (gateway) => (team === undefined || gateway.team === team) && rights(gateway).read,
      );
      const { items, next } = pageInMemory(readable, request.query, (gateway) => gateway.slug);
      return { items: items.map((gateway) => gatewayView(context, asker, gateway)), next };
    },
  });

  api.get('/gateways/:slug', {
    config: { access: named },
    schema: { tags, summary: 'Read a gateway, with what it serves and why not', params, response },
    handler: (request) => gatewayDetail(context, askerOf(request), named(request)),
  });

  api.patch('/gateways/:slug', {
    config: guardOf(editGateway),
    schema: {
      tags,
      summary: 'Change a gateway. `servers` and `grants` each replace the whole list',
      params,
      body: gatewayEdit,
      response,
    },
    handler: async (request) =>
      gatewayDetail(context, askerOf(request), await run(request, editGateway, request.body)),
  });

  api.delete('/gateways/:slug', {
    config: guardOf(deleteGateway),
    schema: { tags, summary: 'Delete a gateway', params, response: noContent },
    handler: (request) => run(request, deleteGateway),
  });
}
