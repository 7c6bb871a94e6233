import { checkNow, refreshNow } from '../../../application/servers/read-now.js';
import { CHECKS_KEPT, type Check } from '../../../domain/health/check.js';
import type { Server } from '../../../domain/server/server.js';
import type { Api } from '../api.js';
import { slugParams as params } from '../fields.js';
import { guardOf, readsServer, run, serverOf } from '../guards.js';
import { pageOf } from '../paging.js';
import { checkSchema, refreshSchema } from './schemas.js';

const tags = ['Refreshes and checks'];

export function readingRoutes(
  api: Api,
  checksOf: (server: Server) => Promise<(Check & { at: string })[]>,
) {
  api.post('/servers/:slug/refresh', {
    config: guardOf(refreshNow),
    schema: {
      tags,
      summary: 'Read a server again, and withdraw what has changed',
      params,
      response: { 200: refreshSchema },
    },
    handler: (request) => run(request, refreshNow),
  });

  api.post('/servers/:slug/checks', {
    config: guardOf(checkNow),
    schema: { tags, summary: 'Test the connection now', params, response: { 200: checkSchema } },
    handler: async (request) => ({
      ...(await run(request, checkNow)),
      at: new Date().toISOString(),
    }),
  });

  api.get('/servers/:slug/checks', {
    config: readsServer,
    schema: {
      tags,
      summary: `List the latest ${CHECKS_KEPT} checks, newest first`,
      params,
      response: { 200: pageOf(checkSchema) },
    },
    handler: async (request) => ({ items: await checksOf(serverOf(request)), next: null }),
  });
}
