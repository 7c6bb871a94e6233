import { z } from 'zod';
import { linkToConnect, linkToRead } from '../../../application/oauth/consent.js';
import { disconnect, standingOf } from '../../../application/oauth/disconnect.js';
import type { Snapshot } from '../../../application/ports/snapshot.js';
import { decideOnServer } from '../../../application/servers/server-commands.js';
import { isUsable, type Connection } from '../../../domain/oauth/connection.js';
import { agreeToWatch } from '../../../domain/oauth/reader.js';
import { findServer } from '../../../projections/history/server-queries.js';
import type { Api, ApiContext } from '../api.js';
import { idParams, slug, slugParams as params } from '../fields.js';
import { callerOf, onServer, serverOf, signedIn } from '../guards.js';
import { pageInMemory, pageOf, pageQuery } from '../paging.js';
import { serverSchema } from '../servers/schemas.js';
import { commandedView } from '../servers/views.js';
import { connectionSchema, consentLinkSchema } from './schemas.js';

const tags = ['Signing in to servers'];

const driftWatch = z.boolean().meta({
  description: 'The caller agrees that scheduled checks read the server with their connection.',
});

function connectionView(snapshot: Snapshot, connection: Connection) {
  const standing = standingOf(snapshot, connection);
  if (standing === undefined) return [];
  const { server, terms } = standing;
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

export function connectionRoutes(api: Api, context: ApiContext) {
  const { services, sql } = context;

  api.post('/servers/:slug/authorize', {
    config: onServer('edit_servers'),
    schema: {
      tags,
      summary: 'Get a link by which the caller becomes the person as whom an OAuth server is read',
      params,
      body: z.strictObject({ driftWatch: driftWatch.default(false) }),
      response: { 200: consentLinkSchema },
    },
    handler: (request) =>
      linkToRead(services, serverOf(request), callerOf(request).actor, request.body.driftWatch),
  });

  api.patch('/servers/:slug/reader', {
    config: onServer('read'),
    schema: {
      tags,
      summary: 'As the person as whom a server is read, agree to drift watch or stop it',
      params,
      body: z.strictObject({ driftWatch }),
      response: { 200: serverSchema },
    },
    async handler(request) {
      const caller = callerOf(request);
      const { after } = await decideOnServer(services, caller, serverOf(request), (state) =>
        agreeToWatch(state, { person: caller.actor, ...request.body }),
      );
      return commandedView(context, caller, after);
    },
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
      const own = await services.connections.store.of(callerOf(request).actor);
      const views = own.flatMap((each) => connectionView(services.snapshot.current(), each));
      return pageInMemory(views, request.query, ({ server }) => server);
    },
  });

  api.post('/consent-links', {
    config: signedIn,
    schema: {
      tags,
      summary: "Get a link to connect to a published server, or to one of the caller's teams",
      body: z.strictObject({ server: slug }),
      response: { 200: consentLinkSchema },
    },
    handler: async (request) =>
      linkToConnect(services, await findServer(sql, request.body.server), callerOf(request).actor),
  });

  api.delete('/connections/:id', {
    config: signedIn,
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
    handler: async (request) => ({
      revoked: await disconnect(services, callerOf(request), request.params.id),
    }),
  });
}
