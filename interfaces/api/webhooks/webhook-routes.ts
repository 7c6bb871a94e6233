import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { endpointOf } from '../../../application/webhooks/endpoint.js';
import {
  addWebhook,
  editWebhook,
  onWebhook,
  removeWebhook,
  retryDelivery,
  rotateSecret,
  testWebhook,
  type NewWebhook,
} from '../../../application/webhooks/manage-webhooks.js';
import { mayOnPlatform, teamsWhere } from '../../../domain/access/permissions.js';
import { AUDIT_ENTRIES } from '../../../domain/webhooks/event-types.js';
import { eventTypesOf, type Webhook } from '../../../domain/webhooks/webhook.js';
import { allWebhooks } from '../../../projections/webhooks/queries.js';
import type { Api, ApiContext } from '../api.js';
import { idParams as params, noContent, slug, teamParams } from '../fields.js';
import { askerOf, guard, guardOf, run, signedIn } from '../guards.js';
import { page, pageInMemory, pageOf, pageQuery } from '../paging.js';
import {
  creationInput,
  deliverySchema,
  editInput,
  webhookSchema,
  withSecretSchema,
} from './schemas.js';

const tags = ['Webhooks'];

const reading = guard(onWebhook('read'));

export function webhookRoutes(api: Api, { sql, services, perform }: ApiContext) {
  const { deliveries } = services;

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

  async function create(request: FastifyRequest, wanted: NewWebhook, team?: string) {
    const others = await allWebhooks(sql);
    const { webhook, secret } = await perform(
      addWebhook,
      askerOf(request),
      { team },
      wanted,
      others,
    );
    return { ...(await view(webhook)), secret };
  }

  const creation = { tags, body: creationInput, response: { 201: withSecretSchema } };

  api.post('/webhooks', {
    config: guardOf(addWebhook),
    schema: { ...creation, summary: "Create a webhook that hears of every team's servers" },
    handler: (request) => create(request, request.body),
  });

  api.post('/teams/:team/webhooks', {
    config: guardOf(addWebhook),
    schema: {
      ...creation,
      summary: "Create a webhook that hears of one team's servers",
      params: teamParams,
    },
    handler: (request) => create(request, request.body, request.params.team),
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
      const { access, actor } = askerOf(request);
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
    config: reading,
    schema: {
      tags,
      summary: 'Read a webhook, and how its deliveries stand',
      params,
      response: { 200: webhookSchema },
    },
    handler: async (request) => view((await run(request, onWebhook('read'))).webhook),
  });

  api.patch('/webhooks/:id', {
    config: guardOf(editWebhook),
    schema: {
      tags,
      summary: 'Change a webhook',
      params,
      body: editInput,
      response: { 200: webhookSchema },
    },
    handler: async (request) => view(await run(request, editWebhook, request.body)),
  });

  api.delete('/webhooks/:id', {
    config: guardOf(removeWebhook),
    schema: {
      tags,
      summary: 'Delete a webhook, with its secrets and deliveries',
      params,
      response: noContent,
    },
    handler: (request) => run(request, removeWebhook),
  });

  api.post('/webhooks/:id/rotate-secret', {
    config: guardOf(rotateSecret),
    schema: {
      tags,
      summary: 'Make a new signing secret. The old one signs beside it for a day',
      params,
      response: { 200: withSecretSchema },
    },
    async handler(request) {
      const { webhook, secret } = await run(request, rotateSecret);
      return { ...(await view(webhook)), secret };
    },
  });

  api.post('/webhooks/:id/test', {
    config: guardOf(testWebhook),
    schema: {
      tags,
      summary: 'Send a test message now, once',
      params,
      response: { 200: deliverySchema },
    },
    handler: (request) => run(request, testWebhook),
  });

  api.get('/webhooks/:id/deliveries', {
    config: reading,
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
    config: guardOf(retryDelivery),
    schema: {
      tags,
      summary: 'Try a pending or failed delivery again without waiting',
      params: params.extend({
        delivery: z.string().regex(/^[\w-]{1,100}$/, "must be a delivery's id"),
      }),
      response: { 200: deliverySchema },
    },
    handler: (request) => run(request, retryDelivery, request.params.delivery),
  });
}
