import { z } from 'zod';
import {
  createGateway,
  deleteGateway,
  editGateway,
} from '../../../application/gateways/manage-gateways.js';
import { anyPerson, type Authorise } from '../../../application/use-case.js';
import type { Asker } from '../../../domain/access/access.js';
import { mayInTeamNamed, mayOnPlatform } from '../../../domain/access/permissions.js';
import { capabilityKey } from '../../../domain/capability/capability.js';
import {
  capabilityKind,
  capabilityName,
  capabilityRef,
  component,
  id,
  name,
  slug,
  text,
} from '../../../domain/fields.js';
import type { Gateway } from '../../../domain/gateway/gateway.js';
import {
  gatewayRights,
  MAX_GRANTS,
  readableGateways,
  requireReadable,
  revisionOf,
} from '../../../domain/gateway/managing.js';
import {
  isSelectable,
  MAX_SELECTED,
  outcomeOf,
  SELECTION_LABELS,
  withServiceState,
  type Unserved,
} from '../../../domain/gateway/selecting.js';
import { requireMeant, type Named } from '../../../domain/subject.js';
import { capabilitiesAt } from '../../../projections/history/queries.js';
import type { ApiContext, Routes } from '../api.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { LATEST } from '../servers/lookups.js';

const atMost = (max: number) => [max, `must have at most ${max} entries`] as const;

const capability = z.union(
  [capabilityName.transform((tool) => ({ kind: 'tool' as const, name: tool })), capabilityRef],
  "must be a tool's name, or {kind, name}",
);

const selection = z.strictObject({
  slug,
  serverId: id.optional().describe('Needed only to take up a slug that was reused.'),
  capabilities: z
    .array(capability)
    .min(1, "can't be empty: leave it out to select the whole server")
    .max(...atMost(MAX_SELECTED.capabilities))
    .optional(),
});

const grant = z.union(
  [z.strictObject({ team: slug }), z.strictObject({ person: id })],
  'must be {team: slug} or {person: id}',
);

const settings = {
  name,
  description: text(2000),
  servers: z.array(selection).max(...atMost(MAX_SELECTED.servers)),
  grants: z.array(grant).max(...atMost(MAX_GRANTS)),
};

const gatewayInput = z.strictObject({
  ...settings,
  slug,
  team: slug.optional(),
  description: settings.description.default(''),
  grants: settings.grants.default([]),
});

const gatewayEdit = z
  .strictObject({
    ...settings,
    expectedRevision: text(100).describe(
      'The `revision` that was read. If it has moved on, the answer is 409.',
    ),
  })
  .partial();

const unavailable = z
  .object({ reason: z.enum(Object.keys(SELECTION_LABELS) as Unserved[]), message: z.string() })
  .optional()
  .describe('Why it is not served.');

const selectionSchema = z.object({
  slug: z.string(),
  serverId: z.string(),
  capabilities: z
    .array(z.object({ kind: capabilityKind, name: z.string() }))
    .optional()
    .describe('Absent when the whole server is selected.'),
});

const gateway = {
  id: z.string(),
  slug: z.string(),
  name: z.string(),
  description: z.string(),
  team: z.string().optional().describe('Absent on a platform gateway.'),
  url: z.string(),
  mayUse: z.boolean(),
  mayManage: z.boolean(),
  revision: z.string().optional().describe('Opaque. For those who may manage it.'),
  servers: z.array(selectionSchema).describe('As an edit takes them.'),
  grants: z
    .array(z.union([z.object({ team: z.string() }), z.object({ person: z.string() })]))
    .optional()
    .describe('Of a platform gateway, for platform admins and auditors.'),
};

const gatewaySchema = z.object(gateway).meta({ id: 'Gateway' });

const gatewayDetailSchema = component('GatewayDetail', {
  ...gateway,
  granteeNames: z
    .record(z.string(), z.string())
    .optional()
    .describe('The name of each person in `grants`, by id.'),
  serving: z
    .array(
      z.object({
        slug: z.string(),
        serverId: z.string(),
        unavailable,
        successorId: z
          .string()
          .optional()
          .describe("The server that now has a deleted one's slug, if it could be selected."),
        capabilities: z.array(
          z.object({
            kind: capabilityKind,
            name: z.string(),
            served: z.boolean(),
            fingerprint: z.string().optional(),
            unavailable,
          }),
        ),
      }),
    )
    .describe('What each entry of `servers` comes to now.'),
});

function gatewayView(
  { appUrl }: ApiContext,
  asker: Asker,
  gateway: Gateway,
): z.output<typeof gatewaySchema> {
  const { use, manage } = gatewayRights(asker)(gateway);
  const showsGrants = !gateway.team && mayOnPlatform(asker.access, asker.actor, 'read_platform');
  return {
    ...gateway,
    url: `${appUrl}/mcp/${gateway.slug}`,
    mayUse: use,
    mayManage: manage,
    // Anybody else could test guesses at the grants against the revision.
    revision: manage ? revisionOf(gateway) : undefined,
    servers: gateway.servers.map((each) => ({ ...each, capabilities: each.capabilities?.slice() })),
    grants: showsGrants ? [...gateway.grants] : undefined,
  };
}

const explained = (reason: Unserved | undefined) =>
  reason && { reason, message: SELECTION_LABELS[reason] };

async function gatewayDetail(
  context: ApiContext,
  asker: Asker,
  gateway: Gateway,
): Promise<z.output<typeof gatewayDetailSchema>> {
  const { access, actor } = asker;
  const { catalog } = context.services.snapshot.current();
  const bySlug = new Map(Array.from(catalog.values(), ({ server }) => [server.slug, server]));
  const teamArchived = access.teams.get(gateway.team ?? '')?.archived === true;
  const serving = [];
  for (const selection of gateway.servers) {
    const { slug, serverId } = selection;
    const registered = bySlug.get(slug);
    const holder = registered && withServiceState(access, registered);
    const server = holder?.id === serverId ? holder : undefined;
    const listed = server ? await capabilitiesAt(context.sql, serverId, LATEST) : [];
    const { reason, capabilities } = outcomeOf(
      { team: gateway.team, teamArchived },
      selection,
      server && { server, capabilities: new Map(listed.map((c) => [capabilityKey(c), c])) },
      server !== undefined && mayInTeamNamed(access, actor, server.team, 'read'),
    );
    serving.push({
      slug,
      serverId,
      unavailable: explained(reason),
      successorId: !server && holder && isSelectable(gateway, holder) ? holder.id : undefined,
      capabilities: capabilities.map((each) => ({
        ...each,
        served: each.reason === undefined,
        unavailable: explained(each.reason),
      })),
    });
  }
  const view = gatewayView(context, asker, gateway);
  const people = view.grants?.flatMap((each) => ('person' in each ? each.person : []));
  const granteeNames =
    people && Object.fromEntries(people.map((who) => [who, access.people.get(who)?.name ?? who]));
  return { ...view, granteeNames, serving };
}

const response = { 200: gatewayDetailSchema };

const readsGateway: Authorise<Named, { gateway: Gateway }> = (_, asker, path) => ({
  gateway: requireMeant(path, requireReadable(asker, asker.access.gateways.get(path.slug))),
});

export function gatewayRoutes(route: Routes, context: ApiContext) {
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
      const { team, cursor: after, limit } = query;
      const readable = readableGateways(asker, { team, after, limit: limit + 1 });
      const { items, next } = page(readable, limit, (gateway) => gateway.slug);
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
