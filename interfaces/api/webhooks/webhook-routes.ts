import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { endpointOf } from '../../../application/webhooks/endpoint.js';
import {
  addWebhook,
  editWebhook,
  removeWebhook,
  rotateSecret,
} from '../../../application/webhooks/manage-webhooks.js';
import { sendTest, type Sender } from '../../../application/webhooks/send.js';
import {
  mayOnPlatform,
  requireInTeam,
  requireOnPlatform,
  teamsWhere,
} from '../../../domain/access/permissions.js';
import { notFound } from '../../../domain/refusal.js';
import { AUDIT_ENTRIES } from '../../../domain/webhooks/event-types.js';
import { eventTypesOf, type Webhook } from '../../../domain/webhooks/webhook.js';
import { allWebhooks, findWebhook } from '../../../projections/webhooks/queries.js';
import type { Api, ApiContext } from '../api.js';
import { id, idParams as params, noContent, slug, teamParams } from '../fields.js';
import { callerOf, inTeam, onPlatform, signedIn, type Guard } from '../guards.js';
import { page, pageInMemory, pageOf, pageQuery } from '../paging.js';
import {
  creationInput,
  deliverySchema,
  editInput,
  webhookSchema,
  withSecretSchema,
} from './schemas.js';

const tags = ['Webhooks'];

async function webhookWith({ sql }: ApiContext, given: string | undefined) {
  const { data } = id.safeParse(given);
  const webhook = data === undefined ? undefined : await findWebhook(sql, data);
  if (webhook === undefined) throw notFound('webhook');
  return webhook;
}

/** For routes whose `:id` is a webhook's. */
const onWebhook = (right: 'read' | 'manage'): { access: Guard } => ({
  async access({ access, actor }, given, context) {
    const { team } = await webhookWith(context, given.id);
    if (team !== undefined) {
      const permission = right === 'read' ? 'read_accounts' : 'manage_webhooks';
      requireInTeam(access, actor, team, permission, 'webhook');
      return;
    }
    if (!mayOnPlatform(access, actor, 'read_platform')) throw notFound('webhook');
    requireOnPlatform(access, actor, `${right}_platform`);
  },
});

export function webhookRoutes(api: Api, context: ApiContext, sender: Sender) {
  const { sql, services } = context;
  const { deliveries } = sender;
  const named = (request: { params: { id: string } }) => webhookWith(context, request.params.id);

  async function view(webhook: Webhook): Promise<z.output<typeof webhookSchema>> {
    const endpoint = await endpointOf(services.secrets, webhook);
    const { last, ...counts } = await deliveries.standing(webhook.id);
    const audit = webhook.events[AUDIT_ENTRIES]
      ? await deliveries.auditProgress(webhook.id)
      : undefined;
    return {
      ...webhook,
      ...counts,
      host: endpoint ? new URL(endpoint.url).host : null,
      events: eventTypesOf(webhook),
      lastDelivery: last,
      auditEntriesDelivered: audit?.delivered,
    };
  }

  async function create(
    request: FastifyRequest,
    body: z.output<typeof creationInput>,
    team?: string,
  ) {
    const others = await allWebhooks(sql);
    const { webhook, secret } = await addWebhook(
      services,
      callerOf(request),
      { ...body, team },
      others,
    );
    return { ...(await view(webhook)), secret };
  }

  const creation = { tags, body: creationInput, response: { 201: withSecretSchema } };

  api.post('/webhooks', {
    config: onPlatform('manage_platform'),
    schema: { ...creation, summary: "Create a webhook that hears of every team's servers" },
    handler: async (request, reply) => reply.status(201).send(await create(request, request.body)),
  });

  api.post('/teams/:team/webhooks', {
    config: inTeam('manage_webhooks'),
    schema: {
      ...creation,
      summary: "Create a webhook that hears of one team's servers",
      params: teamParams,
    },
    handler: async (request, reply) =>
      reply.status(201).send(await create(request, request.body, request.params.team)),
  });

  api.get('/webhooks', {
    config: signedIn,
    schema: {
      tags,
      summary: 'List the webhooks that you may read, oldest first',
      querystring: z.strictObject({ team: slug.optional(), ...pageQuery(z.string()) }),
      response: { 200: pageOf(webhookSchema) },
    },
    async handler(request) {
      const { access, actor } = callerOf(request);
      const teams: (string | undefined)[] = teamsWhere(access, actor, 'read_accounts');
      if (mayOnPlatform(access, actor, 'read_platform')) teams.push(undefined);
      const readable = (await allWebhooks(sql)).filter(
        ({ team }) => teams.includes(team) && (request.query.team ?? team) === team,
      );
      const { items, next } = pageInMemory(
        readable,
        request.query,
        (each) => each.createdAt + each.id,
      );
      return { items: await Promise.all(items.map(view)), next };
    },
  });

  api.get('/webhooks/:id', {
    config: onWebhook('read'),
    schema: {
      tags,
      summary: 'Read a webhook, and how its deliveries stand',
      params,
      response: { 200: webhookSchema },
    },
    handler: async (request) => view(await named(request)),
  });

  api.patch('/webhooks/:id', {
    config: onWebhook('manage'),
    schema: {
      tags,
      summary: 'Change a webhook',
      params,
      body: editInput,
      response: { 200: webhookSchema },
    },
    handler: async (request) =>
      view(await editWebhook(services, callerOf(request), await named(request), request.body)),
  });

  api.delete('/webhooks/:id', {
    config: onWebhook('manage'),
    schema: {
      tags,
      summary: 'Delete a webhook, with its secrets and deliveries',
      params,
      response: noContent,
    },
    async handler(request, reply) {
      await removeWebhook(services, deliveries, callerOf(request), request.params.id);
      reply.status(204);
    },
  });

  api.post('/webhooks/:id/rotate-secret', {
    config: onWebhook('manage'),
    schema: {
      tags,
      summary: 'Make a new signing secret. The old one signs beside it for a day',
      params,
      response: { 200: withSecretSchema },
    },
    async handler(request) {
      const { webhook, secret } = await rotateSecret(
        services,
        callerOf(request),
        await named(request),
      );
      return { ...(await view(webhook)), secret };
    },
  });

  api.post('/webhooks/:id/test', {
    config: onWebhook('manage'),
    schema: {
      tags,
      summary: 'Send a test message now, once',
      params,
      response: { 200: deliverySchema },
    },
    handler: async (request) => sendTest(sender, await named(request)),
  });

  api.get('/webhooks/:id/deliveries', {
    config: onWebhook('read'),
    schema: {
      tags,
      summary: "List a webhook's deliveries, newest first",
      params,
      querystring: z.strictObject(pageQuery(z.int())),
      response: { 200: pageOf(deliverySchema) },
    },
    async handler({ params: { id: webhookId }, query: { cursor, limit } }) {
      return page(
        await deliveries.list(webhookId, limit + 1, cursor),
        limit,
        (last) => last.sequence,
      );
    },
  });

  api.post('/webhooks/:id/deliveries/:delivery/retry', {
    config: onWebhook('manage'),
    schema: {
      tags,
      summary: 'Try a pending or failed delivery again without waiting',
      params: params.extend({
        delivery: z.string().regex(/^[\w-]{1,100}$/, "must be a delivery's id"),
      }),
      response: { 200: deliverySchema },
    },
    async handler(request) {
      const delivery = await deliveries.retry(request.params.id, request.params.delivery);
      if (delivery === undefined) throw notFound('pending or failed delivery');
      return delivery;
    },
  });
}
