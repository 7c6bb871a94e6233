import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import {
  addProvider,
  deleteProvider,
  editProvider,
  serversUsing,
} from '../../../application/oauth/providers.js';
import { teamsWhere } from '../../../domain/access/permissions.js';
import { providerSecretOwner, type Provider } from '../../../domain/oauth/provider.js';
import { notFound } from '../../../domain/refusal.js';
import type { Api, ApiContext } from '../api.js';
import { noContent, slug, slugParams as params } from '../fields.js';
import { callerOf, onPlatform, signedIn, type Caller } from '../guards.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { providerEdit, providerInput, providerSchema } from './schemas.js';
import { isSecretSet } from './views.js';

const tags = ['Providers'];
const managing = onPlatform('manage_platform');

function named(request: FastifyRequest<{ Params: { slug: string } }>): Provider {
  const provider = callerOf(request).access.providers.get(request.params.slug);
  if (provider === undefined) throw notFound('provider');
  return provider;
}

/** A null takes a setting away. */
function withoutNulls<Body extends z.output<typeof providerEdit>>(body: Body) {
  const { issuer, revocationUrl, ...rest } = body;
  return {
    ...rest,
    ...(issuer !== undefined && { issuer: issuer ?? undefined }),
    ...(revocationUrl !== undefined && { revocationUrl: revocationUrl ?? undefined }),
  };
}

export function providerRoutes(api: Api, { services }: ApiContext) {
  async function view({ access, actor }: Caller, provider: Provider) {
    const readable = teamsWhere(access, actor, 'read');
    const users = serversUsing(services.snapshot.current(), provider);
    return {
      ...provider,
      secretSet: await isSecretSet(services, providerSecretOwner(provider.id), provider),
      callbackUrl: services.connections.authorizationServers.callbackUrl,
      servers: users
        .flatMap((server) => (readable.includes(server.team) ? server.slug : []))
        .sort(),
    };
  }

  api.get('/providers', {
    config: signedIn,
    schema: {
      tags,
      summary: 'List the OAuth apps that servers can use',
      querystring: z.strictObject(pageQuery(slug)),
      response: { 200: pageOf(providerSchema) },
    },
    async handler(request) {
      const caller = callerOf(request);
      const all = caller.access.providers.values();
      const { items, next } = pageInMemory(all, request.query, (provider) => provider.slug);
      return { items: await Promise.all(items.map((provider) => view(caller, provider))), next };
    },
  });

  api.post('/providers', {
    config: managing,
    schema: {
      tags,
      summary: 'Add a provider',
      body: providerInput,
      response: { 201: providerSchema },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const { tokenMethod = 'client_secret_basic', sendsIssuer = false } = request.body;
      const input = { ...withoutNulls(request.body), tokenMethod, sendsIssuer };
      const provider = await addProvider(services, caller, input);
      reply.status(201);
      return view(caller, provider);
    },
  });

  api.get('/providers/:slug', {
    config: signedIn,
    schema: { tags, summary: 'Read a provider', params, response: { 200: providerSchema } },
    handler: (request) => view(callerOf(request), named(request)),
  });

  api.patch('/providers/:slug', {
    config: managing,
    schema: {
      tags,
      summary: 'Change a provider',
      description: 'Another client id, authorization URL or token URL signs everyone out.',
      params,
      body: providerEdit,
      response: { 200: providerSchema },
    },
    async handler(request) {
      const caller = callerOf(request);
      const input = withoutNulls(request.body);
      return view(caller, await editProvider(services, caller, named(request), input));
    },
  });

  api.delete('/providers/:slug', {
    config: managing,
    schema: { tags, summary: 'Delete a provider that no server uses', params, response: noContent },
    async handler(request, reply) {
      await deleteProvider(services, callerOf(request), named(request));
      reply.status(204);
    },
  });
}
