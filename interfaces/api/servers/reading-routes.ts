import { checkNow } from '../../../application/servers/check-server.js';
import { refreshNow } from '../../../application/servers/refresh-server.js';
import { CHECKS_KEPT, type Check } from '../../../domain/health/check.js';
import type { Server } from '../../../domain/server/server.js';
import type { Api, ApiContext } from '../api.js';
import { pageOf } from '../paging.js';
import { readsServer } from './guards.js';
import { checkSchema, refreshSchema } from './schemas.js';

export function readingRoutes(
  api: Api,
  { sql }: ApiContext,
  checksOf: (server: Server) => Promise<(Check & { at: string })[]>,
) {
  const route = api('Refreshes and checks');

  route.post('/servers/:slug/refresh', refreshNow, {
    summary: 'Read a server again, and withdraw what has changed',
    response: { 200: refreshSchema },
    handler: ({ run }) => run(),
  });

  route.post('/servers/:slug/checks', checkNow, {
    summary: 'Test the connection now',
    response: { 200: checkSchema },
    handler: async ({ run }) => ({
      ...(await run()),
      at: new Date().toISOString(),
    }),
  });

  route.get('/servers/:slug/checks', readsServer(sql), {
    summary: `List the latest ${CHECKS_KEPT} checks, newest first`,
    response: { 200: pageOf(checkSchema) },
    handler: async ({ server }) => ({ items: await checksOf(server), next: null }),
  });
}
