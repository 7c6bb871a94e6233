import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { decideOnServer } from '../../../application/servers/server-commands.js';
import { policyOf, teamsWhere } from '../../../domain/access/permissions.js';
import type { ServerEvent } from '../../../domain/server/events.js';
import {
  approve,
  approveChanges,
  publish,
  reject,
  rejectChange,
  withdraw,
} from '../../../domain/server/publishing.js';
import type { Registered } from '../../../domain/server/server.js';
import { currentServers } from '../../../projections/history/server-queries.js';
import { awaitingReview } from '../../../projections/pending-changes/queries.js';
import type { Api, ApiContext } from '../api.js';
import { capabilityRef, sha256, slug, slugParams as params } from '../fields.js';
import { callerOf, onServer, serverOf, signedIn } from '../guards.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { note, serverSchema } from './schemas.js';
import { commandedView, serverViews } from './views.js';

const MAX_APPROVED_AT_ONCE = 2000;

const tags = ['Publishing'];
const shared = { tags, params, response: { 200: serverSchema } };
const reviewed = capabilityRef.extend({ fingerprint: sha256 });

export function publishingRoutes(api: Api, context: ApiContext) {
  async function decide(request: FastifyRequest, decision: (state: Registered) => ServerEvent[]) {
    const caller = callerOf(request);
    const { after } = await decideOnServer(context.services, caller, serverOf(request), decision);
    return commandedView(context, caller, after);
  }

  api.post('/servers/:slug/publish', {
    config: onServer('publish_servers'),
    schema: {
      ...shared,
      summary: 'Ask for review or, under self-publish, approve what is listed',
      body: z.strictObject({ digest: sha256.optional() }),
    },
    handler(request) {
      const policy = policyOf(callerOf(request).access, serverOf(request).team);
      return decide(request, (state) => publish(state, policy, request.body.digest));
    },
  });

  api.post('/servers/:slug/approve', {
    config: onServer('review_servers'),
    schema: {
      ...shared,
      summary: 'Approve a server exactly as it was reviewed',
      body: z.strictObject({ digest: sha256 }),
    },
    handler: (request) => decide(request, (state) => approve(state, request.body.digest)),
  });

  api.post('/servers/:slug/reject', {
    config: onServer('review_servers'),
    schema: {
      ...shared,
      summary: 'Reject a server, with a note for its team',
      body: z.strictObject({ note }),
    },
    handler: (request) => decide(request, (state) => reject(state, request.body.note)),
  });

  api.post('/servers/:slug/withdraw', {
    config: onServer('publish_servers'),
    schema: { ...shared, summary: 'Make a server private again' },
    handler: (request) => decide(request, withdraw),
  });

  api.post('/servers/:slug/approvals', {
    config: onServer('approve_changes'),
    schema: {
      ...shared,
      summary: 'Approve changed and new capabilities by fingerprint, all or none',
      body: z.strictObject({ capabilities: z.array(reviewed).min(1).max(MAX_APPROVED_AT_ONCE) }),
    },
    handler: (request) =>
      decide(request, (state) => approveChanges(state, request.body.capabilities)),
  });

  api.post('/servers/:slug/rejections', {
    config: onServer('approve_changes'),
    schema: {
      ...shared,
      summary: 'Reject one change, with a note for its team',
      body: reviewed.extend({ note }),
    },
    handler: (request) =>
      decide(request, (state) => rejectChange(state, request.body, request.body.note)),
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
      const caller = callerOf(request);
      const { cursor: after, limit } = request.query;
      const teams = teamsWhere(caller.access, caller.actor, 'read');
      const ids = await awaitingReview(context.sql, teams);
      const rows = await currentServers(context.sql, { ids, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, ({ server }) => server.slug);
      return { items: await serverViews(context, caller, items), next };
    },
  });
}
