import { z } from 'zod';
import { deleteServer, editServer, previewEdit } from '../../../application/servers/edit-server.js';
import { registerServer } from '../../../application/servers/register-server.js';
import { anyPerson } from '../../../application/use-case.js';
import { teamsWhere } from '../../../domain/access/permissions.js';
import { notFound } from '../../../domain/refusal.js';
import { SERVER_STATUSES } from '../../../domain/server/server.js';
import { EFFECTS, type Effect } from '../../../domain/server/settings.js';
import { currentServers } from '../../../projections/history/server-queries.js';
import type { Api, ApiContext } from '../api.js';
import { slug } from '../fields.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { findsServer } from './guards.js';
import {
  editInput,
  effectsSchema,
  refreshSchema,
  registrationInput,
  serverSchema,
} from './schemas.js';
import { commandedView, serverViews } from './views.js';

const explained = (effects: Effect[]) => effects.map((code) => ({ code, message: EFFECTS[code] }));

export function serverRoutes(api: Api, context: ApiContext) {
  const route = api('Servers');
  const { sql } = context;

  route.post('/teams/:team/servers', registerServer, {
    summary: 'Register a server and read it',
    body: registrationInput,
    response: { 201: z.object({ server: serverSchema, refresh: refreshSchema }) },
    async handler({ asker, body, run }) {
      const { loaded, refresh } = await run(body);
      return { server: await commandedView(context, asker, loaded), refresh };
    },
  });

  route.get('/servers', anyPerson, {
    summary: 'List the servers that the caller may read',
    query: z.strictObject({
      team: slug.optional(),
      status: z.enum(SERVER_STATUSES).optional(),
      ...pageQuery(slug),
    }),
    response: { 200: pageOf(serverSchema) },
    async handler({ asker, query: { team, status, cursor: after, limit } }) {
      const readable = teamsWhere(asker.access, asker.actor, 'read');
      const teams = readable.filter((each) => team === undefined || each === team);
      const rows = await currentServers(sql, { teams, status, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, ({ server }) => server.slug);
      return { items: await serverViews(context, asker, items), next };
    },
  });

  route.get('/servers/:slug', findsServer(sql), {
    summary: 'Read a server',
    response: { 200: serverSchema },
    async handler({ asker, server, loaded }) {
      // The page from which a server is withdrawn must open while the read models lack it.
      if (loaded) return commandedView(context, asker, loaded);
      const rows = await currentServers(sql, { ids: [server.id], limit: 1 });
      const [view] = await serverViews(context, asker, rows);
      if (view === undefined) throw notFound('server');
      return view;
    },
  });

  route.patch('/servers/:slug', editServer, {
    summary: "Change a server's settings",
    body: editInput,
    response: {
      200: z.object({
        server: serverSchema,
        effects: effectsSchema,
        refresh: refreshSchema.optional(),
      }),
    },
    async handler({ asker, body, run }) {
      const { loaded, effects, refresh } = await run(body);
      return {
        server: await commandedView(context, asker, loaded),
        effects: explained(effects),
        refresh,
      };
    },
  });

  route.post('/servers/:slug/edit-preview', previewEdit, {
    summary: 'Say what an edit would cause, without saving it',
    body: editInput,
    response: { 200: z.object({ effects: effectsSchema }) },
    handler: async ({ body, run }) => ({
      effects: explained(await run(body)),
    }),
  });

  route.delete('/servers/:slug', deleteServer, {
    summary: 'Delete a server',
    handler: ({ run }) => run(),
  });
}
