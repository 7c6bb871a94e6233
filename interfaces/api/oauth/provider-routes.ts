import { z } from 'zod';
import { providerEdit, providerInput } from '../../../application/oauth/input.js';
import {
  addProvider,
  deleteProvider,
  editProvider,
  requireProvider,
  serversUsing,
} from '../../../application/oauth/providers.js';
import { anyPerson } from '../../../application/use-case.js';
import type { Asker } from '../../../domain/access/access.js';
import { mayInTeamNamed } from '../../../domain/access/permissions.js';
import { slug } from '../../../domain/fields.js';
import { providerSecretOwner, type Provider } from '../../../domain/oauth/provider.js';
import type { ApiContext, Routes } from '../api.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { isSecretSet } from '../servers/views.js';
import { providerSchema } from './schemas.js';

/** A null takes a setting away. */
function withoutNulls<Body extends z.output<typeof providerEdit>>(body: Body) {
  const { issuer, revocationUrl, ...rest } = body;
  return {
    ...rest,
    ...(issuer !== undefined && { issuer: issuer ?? undefined }),
    ...(revocationUrl !== undefined && { revocationUrl: revocationUrl ?? undefined }),
  };
}

export function providerRoutes(route: Routes, { services }: ApiContext) {
  async function view({ access, actor }: Asker, provider: Provider) {
    const mayRead = (team: string) => mayInTeamNamed(access, actor, team, 'read');
    const users = serversUsing(services.snapshot.current(), provider);
    return {
      ...provider,
      secretSet: await isSecretSet(services, providerSecretOwner(provider.id), provider),
      callbackUrl: services.connections.authorizationServers.callbackUrl,
      servers: users.flatMap((server) => (mayRead(server.team) ? server.slug : [])).sort(),
    };
  }

  route.get('/providers', anyPerson, {
    summary: 'List the OAuth apps that servers can use',
    query: z.strictObject(pageQuery(slug)),
    response: { 200: pageOf(providerSchema) },
    async handler({ asker, query }) {
      const all = asker.access.providers.values();
      const { items, next } = pageInMemory(all, query, (provider) => provider.slug);
      return { items: await Promise.all(items.map((provider) => view(asker, provider))), next };
    },
  });

  route.post('/providers', addProvider, {
    summary: 'Add a provider',
    body: providerInput,
    response: { 201: providerSchema },
    async handler({ asker, body: { slug: wanted, ...body }, run }) {
      const { tokenMethod = 'client_secret_basic', sendsIssuer = false } = body;
      return view(asker, await run(wanted, { ...withoutNulls(body), tokenMethod, sendsIssuer }));
    },
  });

  route.get('/providers/:slug', anyPerson, {
    summary: 'Read a provider',
    response: { 200: providerSchema },
    handler: ({ asker, params }) => view(asker, requireProvider(asker, params.slug)),
  });

  route.patch('/providers/:slug', editProvider, {
    summary: 'Change a provider',
    description: 'Another client id, authorization URL or token URL signs everyone out.',
    body: providerEdit,
    response: { 200: providerSchema },
    handler: async ({ asker, params, body, run }) =>
      view(asker, await run(params.slug, withoutNulls(body))),
  });

  route.delete('/providers/:slug', deleteProvider, {
    summary: 'Delete a provider that no server uses',
    handler: ({ params, run }) => run(params.slug),
  });
}
