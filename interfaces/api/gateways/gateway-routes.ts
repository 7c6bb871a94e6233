import { z } from 'zod';
import {
  createGateway,
  deleteGateway,
  editGateway,
} from '../../../application/gateways/manage-gateways.js';
import { anyPerson, type Authorise } from '../../../application/use-case.js';
import type { Gateway } from '../../../domain/gateway/gateway.js';
import { gatewayRights, requireReadable } from '../../../domain/gateway/managing.js';
import type { Api, ApiContext } from '../api.js';
import { slug } from '../fields.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { gatewayDetailSchema, gatewayEdit, gatewayInput, gatewaySchema } from './schemas.js';
import { gatewayDetail, gatewayView } from './views.js';

const response = { 200: gatewayDetailSchema };

const readsGateway: Authorise<{ slug: string }, { gateway: Gateway }> = (_, asker, path) => ({
  gateway: requireReadable(asker, asker.access.gateways.get(path.slug)),
});

export function gatewayRoutes(api: Api, context: ApiContext) {
  const route = api('Gateways');

  route.post('/gateways', createGateway, {
    summary: 'Create a gateway: of a team, or without `team` of the platform',
    body: gatewayInput,
    response: { 201: gatewayDetailSchema },
    handler: async ({ asker, body, run }) => gatewayDetail(context, asker, await run(body)),
  });

  route.get('/gateways', anyPerson, {
    summary: 'List the gateways that the caller may use, manage or audit',
    query: z.strictObject({ team: slug.optional(), ...pageQuery(slug) }),
    response: { 200: pageOf(gatewaySchema) },
    handler({ asker, query }) {
      const { team } = query;
      const rights = gatewayRights(asker);
      const readable = [...asker.access.gateways.values()].filter(
        (gateway) => (team === undefined || gateway.team === team) && rights(gateway).read,
      );
      const { items, next } = pageInMemory(readable, query, (gateway) => gateway.slug);
      return { items: items.map((gateway) => gatewayView(context, asker, gateway)), next };
    },
  });

  route.get('/gateways/:slug', readsGateway, {
    summary: 'Read a gateway, with what it serves and why not',
    response,
    handler: ({ asker, gateway }) => gatewayDetail(context, asker, gateway),
  });

  route.patch('/gateways/:slug', editGateway, {
    summary: 'Change a gateway. `servers` and `grants` each replace the whole list',
    body: gatewayEdit,
    response,
    handler: async ({ asker, body, run }) => gatewayDetail(context, asker, await run(body)),
  });

  route.delete('/gateways/:slug', deleteGateway, {
    summary: 'Delete a gateway',
    handler: ({ run }) => run(),
  });
}
