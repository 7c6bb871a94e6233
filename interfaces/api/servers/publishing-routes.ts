import { z } from 'zod';
import {
  approveChanges,
  approveServer,
  publishServer,
  rejectChange,
  rejectServer,
  withdrawServer,
} from '../../../application/servers/publishing.js';
import { teamsWhere } from '../../../domain/access/permissions.js';
import { currentServers } from '../../../projections/history/server-queries.js';
import { awaitingReview } from '../../../projections/pending-changes/queries.js';
import type { Api, ApiContext } from '../api.js';
import { capabilityRef, sha256, slug, slugParams as params } from '../fields.js';
import { askerOf, guardOf, run, signedIn } from '../guards.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { note, serverSchema } from './schemas.js';
import { commandedView, serverViews } from './views.js';

const MAX_APPROVED_AT_ONCE = 2000;

const tags = ['Publishing'];
const shared = { tags, params, response: { 200: serverSchema } };
const reviewed = capabilityRef.extend({ fingerprint: sha256 });

export function publishingRoutes(api: Api, context: ApiContext) {
  api.post('/servers/:slug/publish', {
    config: guardOf(publishServer),
    schema: {
      ...shared,
      summary: 'Ask for review or, under self-publish, approve what is listed',
      body: z.strictObject({ digest: sha256.optional() }),
    },
    handler: async (request) =>
      commandedView(request, await run(request, publishServer, request.body.digest)),
  });

  api.post('/servers/:slug/approve', {
    config: guardOf(approveServer),
    schema: {
      ...shared,
      summary: 'Approve a server exactly as it was reviewed',
      body: z.strictObject({ digest: sha256 }),
    },
    handler: async (request) =>
      commandedView(request, await run(request, approveServer, request.body.digest)),
  });

  api.post('/servers/:slug/reject', {
    config: guardOf(rejectServer),
    schema: {
      ...shared,
      summary: 'Reject a server, with a note for its team',
      body: z.strictObject({ note }),
    },
    handler: async (request) =>
      commandedView(request, await run(request, rejectServer, request.body.note)),
  });

  api.post('/servers/:slug/withdraw', {
    config: guardOf(withdrawServer),
    schema: { ...shared, summary: 'Make a server private again' },
    handler: async (request) => commandedView(request, await run(request, withdrawServer)),
  });

  api.post('/servers/:slug/approvals', {
    config: guardOf(approveChanges),
    schema: {
      ...shared,
      summary: 'Approve changed and new capabilities by fingerprint, all or none',
      body: z.strictObject({ capabilities: z.array(reviewed).min(1).max(MAX_APPROVED_AT_ONCE) }),
    },
    handler: async (request) =>
      commandedView(request, await run(request, approveChanges, request.body.capabilities)),
  });

  api.post('/servers/:slug/rejections', {
    config: guardOf(rejectChange),
    schema: {
      ...shared,
      summary: 'Reject one change, with a note for its team',
      body: reviewed.extend({ note }),
    },
    handler: async (request) =>
      commandedView(request, await run(request, rejectChange, request.body, request.body.note)),
  });

  api.get('/review-queue', {
    config: signedIn,
    schema: {
      tags,
      summary: 'List the readable servers that wait for review or have pending changes',
      querystring: z.strictObject(pageQuery(slug)),
      response: { 200: pageOf(serverSchema) },
    },
    async handler(request) {
      const asker = askerOf(request);
      const { cursor: after, limit } = request.query;
      const teams = teamsWhere(asker.access, asker.actor, 'read');
      const ids = await awaitingReview(context.sql, teams);
      const rows = await currentServers(context.sql, { ids, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, ({ server }) => server.slug);
      return { items: await serverViews(context, asker, items), next };
    },
  });
}
