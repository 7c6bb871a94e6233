import { z } from 'zod';
import {
  addProvider,
  deleteProvider,
  editProvider,
  requireProvider,
  serversUsing,
} from '../../../application/oauth/providers.js';
import type { Asker } from '../../../domain/access/access.js';
import { teamsWhere } from '../../../domain/access/permissions.js';
import { providerSecretOwner, type Provider } from '../../../domain/oauth/provider.js';
import type { Api, ApiContext } from '../api.js';
import { noContent, slug, slugParams as params } from '../fields.js';
import { askerOf, guardOf, run, signedIn } from '../guards.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { providerEdit, providerInput, providerSchema } from './schemas.js';
import { isSecretSet } from './views.js';

const tags = ['Providers'];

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
  async function view({ access, actor }: Asker, provider: Provider) {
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
      const asker = askerOf(request);
      const all = asker.access.providers.values();
      const { items, next } = pageInMemory(all, request.query, (provider) => provider.slug);
      return { items: await Promise.all(items.map((provider) => view(asker, provider))), next };
    },
  });

  api.post('/providers', {
    config: guardOf(addProvider),
    schema: {
      tags,
      summary: 'Add a provider',
      body: providerInput,
      response: { 201: providerSchema },
    },
    async handler(request) {
      const {
        slug: wanted,
        tokenMethod = 'client_secret_basic',
        sendsIssuer = false,
        ...rest
      } = request.body;
      const input = { ...withoutNulls(rest), tokenMethod, sendsIssuer };
      return view(askerOf(request), await run(request, addProvider, wanted, input));
    },
  });

  api.get('/providers/:slug', {
    config: signedIn,
    schema: { tags, summary: 'Read a provider', params, response: { 200: providerSchema } },
    handler: (request) =>
      view(askerOf(request), requireProvider(askerOf(request), request.params.slug)),
  });

  api.patch('/providers/:slug', {
    config: guardOf(editProvider),
    schema: {
      tags,
      summary: 'Change a provider',
      description: 'Another client id, authorization URL or token URL signs everyone out.',
      params,
      body: providerEdit,
      response: { 200: providerSchema },
    },
    async handler(request) {
      const input = withoutNulls(request.body);
      return view(askerOf(request), await run(request, editProvider, request.params.slug, input));
    },
  });

  api.delete('/providers/:slug', {
    config: guardOf(deleteProvider),
    schema: { tags, summary: 'Delete a provider that no server uses', params, response: noContent },
    handler: (request) => run(request, deleteProvider, request.params.slug),
  });
}
