import type { EventStore } from '../../../application/ports/event-store.js';
import { checkServer } from '../../../application/servers/check-server.js';
import { latestChecks } from '../../../application/servers/latest-checks.js';
import { refreshServer } from '../../../application/servers/refresh-server.js';
import { CHECKS_KEPT } from '../../../domain/health/check.js';
import type { Api, ApiContext } from '../api.js';
import { slugParams as params } from '../fields.js';
import { callerOf, onServer, serverOf } from '../guards.js';
import { pageOf } from '../paging.js';
import { checkSchema, refreshSchema } from './schemas.js';

const tags = ['Refreshes and checks'];

export function readingRoutes(api: Api, { services, store }: ApiContext & { store: EventStore }) {
  api.post('/servers/:slug/refresh', {
    config: onServer('edit_servers'),
    schema: {
      tags,
      summary: 'Read a server again, and withdraw what has changed',
      params,
      response: { 200: refreshSchema },
    },
    handler: (request) => refreshServer(services, callerOf(request), serverOf(request), 'refresh'),
  });

  api.post('/servers/:slug/checks', {
    config: onServer('edit_servers'),
    schema: { tags, summary: 'Test the connection now', params, response: { 200: checkSchema } },
    async handler(request) {
      const check = await checkServer(services, callerOf(request), serverOf(request), 'manual');
      return { ...check, at: new Date().toISOString() };
    },
  });

  api.get('/servers/:slug/checks', {
    config: onServer('read'),
    schema: {
      tags,
      summary: `List the latest ${CHECKS_KEPT} checks, newest first`,
      params,
      response: { 200: pageOf(checkSchema) },
    },
    handler: async (request) => ({
      items: await latestChecks(store, serverOf(request)),
      next: null,
    }),
  });
}
