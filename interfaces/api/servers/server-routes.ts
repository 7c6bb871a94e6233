import { z } from 'zod';
import { deleteServer, editServer, previewEdit } from '../../../application/servers/edit-server.js';
import { registerServer } from '../../../application/servers/register-server.js';
import { onServer } from '../../../application/servers/server-commands.js';
import { teamsWhere } from '../../../domain/access/permissions.js';
import { SERVER_STATUSES } from '../../../domain/server/server.js';
import { EFFECTS, type Effect } from '../../../domain/server/settings.js';
import { currentServers } from '../../../projections/history/server-queries.js';
import type { Api, ApiContext } from '../api.js';
import { noContent, slug, slugParams as params, teamParams } from '../fields.js';
import { askerOf, guardOf, readsServer, run, signedIn } from '../guards.js';
import { page, pageOf, pageQuery } from '../paging.js';
import {
  editInput,
  effectsSchema,
  refreshSchema,
  registrationInput,
  serverSchema,
} from './schemas.js';
import { commandedView, serverViews } from './views.js';

const tags = ['Servers'];

const explained = (effects: Effect[]) => effects.map((code) => ({ code, message: EFFECTS[code] }));

export function serverRoutes(api: Api, context: ApiContext) {
  const { sql } = context;

  api.post('/teams/:team/servers', {
    config: guardOf(registerServer),
    schema: {
      tags,
      summary: 'Register a server and read it',
      params: teamParams,
      body: registrationInput,
      response: { 201: z.object({ server: serverSchema, refresh: refreshSchema }) },
    },
    async handler(request) {
      const { loaded, refresh } = await run(request, registerServer, request.body);
      return { server: await commandedView(request, loaded), refresh };
    },
  });

  api.get('/servers', {
    config: signedIn,
    schema: {
      tags,
      summary: 'List the servers that the caller may read',
      querystring: z.strictObject({
        team: slug.optional(),
        status: z.enum(SERVER_STATUSES).optional(),
        ...pageQuery(slug),
      }),
      response: { 200: pageOf(serverSchema) },
    },
    async handler(request) {
      const asker = askerOf(request);
      const { team, status, cursor: after, limit } = request.query;
      const readable = teamsWhere(asker.access, asker.actor, 'read');
      const teams = readable.filter((each) => team === undefined || each === team);
      const rows = await currentServers(sql, { teams, status, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, ({ server }) => server.slug);
      return { items: await serverViews(context, asker, items), next };
    },
  });

  api.get('/servers/:slug', {
    config: readsServer,
    schema: { tags, summary: 'Read a server', params, response: { 200: serverSchema } },
    async handler(request) {
      const ids = request.namedServer ? [request.namedServer.id] : [];
      const rows = await currentServers(sql, { ids, limit: 1 });
      const [view] = await serverViews(context, askerOf(request), rows);
      // The page from which a server is withdrawn must open while the read models lack it.
      return view ?? commandedView(request, await run(request, onServer('read')));
    },
  });

  api.patch('/servers/:slug', {
    config: guardOf(editServer),
    schema: {
      tags,
      summary: "Change a server's settings",
      params,
      body: editInput,
      response: {
        200: z.object({
          server: serverSchema,
          effects: effectsSchema,
          refresh: refreshSchema.optional(),
        }),
      },
    },
    async handler(request) {
      const { loaded, effects, refresh } = await run(request, editServer, request.body);
      return { server: await commandedView(request, loaded), effects: explained(effects), refresh };
    },
  });

  api.post('/servers/:slug/edit-preview', {
    config: guardOf(previewEdit),
    schema: {
      tags,
      summary: 'Say what an edit would cause, without saving it',
      params,
      body: editInput,
      response: { 200: z.object({ effects: effectsSchema }) },
    },
    handler: async (request) => ({
      effects: explained(await run(request, previewEdit, request.body)),
    }),
  });

  api.delete('/servers/:slug', {
    config: guardOf(deleteServer),
    schema: { tags, summary: 'Delete a server', params, response: noContent },
    handler: (request) => run(request, deleteServer),
  });
}
