import { z } from 'zod';
import { linkToConnect, linkToRead, setReaderWatch } from '../../../application/oauth/consent.js';
import { disconnect, serverAndTermsOf } from '../../../application/oauth/disconnect.js';
import type { Snapshot } from '../../../application/ports/snapshot.js';
import { isUsable, type Connection } from '../../../domain/oauth/connection.js';
import type { Api, ApiContext } from '../api.js';
import { idParams, slug, slugParams as params } from '../fields.js';
import { askerOf, guardOf, run, signedIn } from '../guards.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { serverSchema } from '../servers/schemas.js';
import { commandedView } from '../servers/views.js';
import { connectionSchema, consentLinkSchema } from './schemas.js';

const tags = ['Signing in to servers'];

const driftWatch = z.boolean().meta({
  description: 'The caller agrees that scheduled checks read the server with their connection.',
});

function connectionView(snapshot: Snapshot, connection: Connection) {
  const found = serverAndTermsOf(snapshot, connection);
  if (found === undefined) return [];
  const { server, terms } = found;
  const { issuer, authorizationUrl } = terms.authorizationServer;
  return {
    id: connection.id,
    server: server.slug,
    serverName: server.name,
    team: server.team,
    provider: terms.provider,
    authorizationServer: issuer ?? new URL(authorizationUrl).origin,
    scopes: connection.granted,
    connectedAt: connection.connectedAt,
    readsServer: server.reader?.person === connection.person,
    usable: isUsable(connection, terms, Date.now()),
  };
}

export function connectionRoutes(api: Api, { services }: ApiContext) {
  api.post('/servers/:slug/authorize', {
    config: guardOf(linkToRead),
    schema: {
      tags,
      summary: 'Get a link by which the caller becomes the person as whom an OAuth server is read',
      params,
      body: z.strictObject({ driftWatch: driftWatch.default(false) }),
      response: { 200: consentLinkSchema },
    },
    handler: (request) => run(request, linkToRead, request.body.driftWatch),
  });

  api.patch('/servers/:slug/reader', {
    config: guardOf(setReaderWatch),
    schema: {
      tags,
      summary: 'As the person as whom a server is read, agree to drift watch or stop it',
      params,
      body: z.strictObject({ driftWatch }),
      response: { 200: serverSchema },
    },
    handler: async (request) =>
      commandedView(request, await run(request, setReaderWatch, request.body.driftWatch)),
  });

  api.get('/connections', {
    config: signedIn,
    schema: {
      tags,
      summary: "List the caller's connections to servers",
      querystring: z.strictObject(pageQuery(slug)),
      response: { 200: pageOf(connectionSchema) },
    },
    async handler(request) {
      const own = await services.connections.store.of(askerOf(request).actor);
      const views = own.flatMap((each) => connectionView(services.snapshot.current(), each));
      return pageInMemory(views, request.query, ({ server }) => server);
    },
  });

  api.post('/consent-links', {
    config: guardOf(linkToConnect),
    schema: {
      tags,
      summary: "Get a link to connect to a published server, or to one of the caller's teams",
      body: z.strictObject({ server: slug }),
      response: { 200: consentLinkSchema },
    },
    handler: (request) => run(request, linkToConnect, request.body.server),
  });

  api.delete('/connections/:id', {
    config: guardOf(disconnect),
    schema: {
      tags,
      summary: "Erase one of the caller's connections, and revoke its tokens where possible",
      params: idParams,
      response: {
        200: z.object({
          revoked: z.boolean().meta({ description: 'The authorization server confirmed it.' }),
        }),
      },
    },
    handler: async (request) => ({ revoked: await run(request, disconnect, request.params.id) }),
  });
}
