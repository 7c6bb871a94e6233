import { z } from 'zod';
import { deleteServer } from '../../../application/servers/delete-server.js';
import { editServer, previewEdit } from '../../../application/servers/edit-server.js';
import { registerServer } from '../../../application/servers/register-server.js';
import { teamsWhere } from '../../../domain/access/permissions.js';
import { notFound } from '../../../domain/refusal.js';
import { EFFECTS, type Effect } from '../../../domain/server/registering.js';
import { SERVER_STATUSES } from '../../../domain/server/server.js';
import { currentServers } from '../../../projections/history/server-queries.js';
import type { Api, ApiContext } from '../api.js';
import { noContent, slug, slugParams as params, teamParams } from '../fields.js';
import { callerOf, inTeam, onServer, serverOf, signedIn } from '../guards.js';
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
  const { services, sql } = context;

  api.post('/teams/:team/servers', {
    config: inTeam('edit_servers'),
    schema: {
      tags,
      summary: 'Register a server and read it',
      params: teamParams,
      body: registrationInput,
      response: { 201: z.object({ server: serverSchema, refresh: refreshSchema }) },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const { team } = request.params;
      const { loaded, refresh } = await registerServer(services, caller, team, request.body);
      reply.status(201);
      return { server: await commandedView(context, caller, loaded), refresh };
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
      const caller = callerOf(request);
      const { team, status, cursor: after, limit } = request.query;
      const readable = teamsWhere(caller.access, caller.actor, 'read');
      const teams = readable.filter((each) => team === undefined || each === team);
      const rows = await currentServers(sql, { teams, status, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, ({ server }) => server.slug);
      return { items: await serverViews(context, caller, items), next };
    },
  });

  api.get('/servers/:slug', {
    config: onServer('read'),
    schema: { tags, summary: 'Read a server', params, response: { 200: serverSchema } },
    async handler(request) {
      const rows = await currentServers(sql, { ids: [serverOf(request).id], limit: 1 });
      const [view] = await serverViews(context, callerOf(request), rows);
      if (view === undefined) throw notFound('server');
      return view;
    },
  });

  api.patch('/servers/:slug', {
    config: onServer('edit_servers'),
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
      const caller = callerOf(request);
      const edited = await editServer(services, caller, serverOf(request), request.body);
      const server = await commandedView(context, caller, edited.loaded);
      return { server, effects: explained(edited.effects), refresh: edited.refresh };
    },
  });

  api.post('/servers/:slug/edit-preview', {
    config: onServer('edit_servers'),
    schema: {
      tags,
      summary: 'Say what an edit would cause, without saving it',
      params,
      body: editInput,
      response: { 200: z.object({ effects: effectsSchema }) },
    },
    handler: async (request) => ({
      effects: explained(await previewEdit(services, serverOf(request), request.body)),
    }),
  });

  api.delete('/servers/:slug', {
    config: onServer('delete_servers'),
    schema: { tags, summary: 'Delete a server', params, response: noContent },
    async handler(request, reply) {
      await deleteServer(services, callerOf(request), serverOf(request));
      reply.status(204);
    },
  });
}
