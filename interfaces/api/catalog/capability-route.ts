import { z } from 'zod';
import { isKeptFrom, offeringOf, offerOf, servedAs } from '../../../application/gateway/offers.js';
import { anyPerson } from '../../../application/use-case.js';
import { mayInTeamNamed } from '../../../domain/access/permissions.js';
import { whomToAsk } from '../../../domain/catalog/whom-to-ask.js';
import { capabilityKind, capabilityName, component, slug } from '../../../domain/fields.js';
import type { Gateway } from '../../../domain/gateway/gateway.js';
import { gatewayRights, readableGateways } from '../../../domain/gateway/managing.js';
import { notFound } from '../../../domain/refusal.js';
import type { ApiContext, Routes } from '../api.js';
import { serverConditions } from '../servers/troubles.js';
import { entrySchema } from './catalog-routes.js';

const detailSchema = component('CatalogDetail', {
  ...entrySchema.shape,
  listedAs: z.string().describe('The name or URI under which gateways list it.'),
  serverName: z.string(),
  team: z.object({
    slug: z.string(),
    name: z.string(),
    mayRead: z.boolean().describe('Whether the caller may read the team and its servers.'),
  }),
  gateways: z
    .array(
      z.object({
        slug: z.string(),
        name: z.string(),
        team: z.string().optional(),
        url: z.string(),
        mayUse: z.boolean(),
      }),
    )
    .describe('Those that serve it, of the gateways that the caller may read.'),
  ask: z
    .array(
      z.object({
        team: z.string().optional().describe("One of the caller's. Absent for the platform."),
        mayManage: z.boolean().describe('Whether the caller manages its gateways.'),
        people: z.array(z.object({ name: z.string(), email: z.string().optional() })),
      }),
    )
    .describe('Who can give the caller a gateway that serves it.'),
});

export function capabilityRoute(route: Routes, context: ApiContext) {
  route.get('/catalog/capability', anyPerson, {
    summary: 'Read an approved capability, with how to get to use it',
    query: z.strictObject({
      server: slug,
      kind: capabilityKind.default('tool'),
      name: capabilityName,
    }),
    response: { 200: detailSchema },
    async handler({ asker, query }) {
      const { access, actor } = asker;
      const { catalog } = await context.services.snapshot.sync();
      const served = [...catalog.values()].find(({ server }) => server.slug === query.server);
      const offer = served && offerOf(served, query);
      if (!served || offer?.capability.audience !== 'everyone') {
        throw notFound('capability in the catalog');
      }
      const { server } = served;
      const { kind, name, fingerprint, text } = offer.capability;
      const servesIt = (gateway: Gateway) =>
        !access.teams.get(gateway.team ?? '')?.archived &&
        gateway.servers.some(
          (selection) =>
            selection.serverId === server.id &&
            servedAs(offeringOf(gateway, selection, served, kind), name) &&
            !isKeptFrom(gateway, true, offer.capability),
        );
      const rights = gatewayRights(asker);
      const conditions = await serverConditions(context, asker, [server]);
      return {
        server: server.slug,
        kind,
        name,
        fingerprint,
        definition: JSON.parse(text.bytes.toString()) as unknown,
        trouble: conditions.get(server.id)?.trouble,
        listedAs: offer.listedAs,
        serverName: server.name,
        team: {
          slug: server.team,
          name: access.teams.get(server.team)?.name ?? server.team,
          mayRead: mayInTeamNamed(access, actor, server.team, 'read'),
        },
        gateways: readableGateways(asker)
          .filter(servesIt)
          .map((gateway) => ({
            ...gateway,
            url: `${context.appUrl}/mcp/${gateway.slug}`,
            mayUse: rights(gateway).use,
          })),
        ask: whomToAsk(asker),
      };
    },
  });
}
