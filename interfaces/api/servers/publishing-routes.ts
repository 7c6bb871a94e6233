import { z } from 'zod';
import {
  approveChanges,
  approveServer,
  overrideRejections,
  publishServer,
  rejectChanges,
  rejectServer,
  withdrawServer,
} from '../../../application/servers/server-commands.js';
import { anyPerson } from '../../../application/use-case.js';
import { teamsWhere } from '../../../domain/access/permissions.js';
import { capabilityRef, sha256, slug, text } from '../../../domain/fields.js';
import { QUEUES, queuesOf } from '../../../domain/review/changes.js';
import { SERVER_LIMITS } from '../../../domain/server/settings.js';
import { currentServers } from '../../../projections/history/server-queries.js';
import { unsettledServers } from '../../../projections/pending-changes/queries.js';
import type { ApiContext, Routes } from '../api.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { commandedView, serverSchema, serverViews } from './views.js';

export const MAX_DECIDED_AT_ONCE = 2000;

export const note = text(SERVER_LIMITS.note).trim().min(1, "can't be empty");

const shared = { response: { 200: serverSchema } };
const reviewed = capabilityRef.extend({ fingerprint: sha256 });
const several = <Item extends z.ZodType>(item: Item) =>
  z.array(item).min(1).max(MAX_DECIDED_AT_ONCE);

export function publishingRoutes(route: Routes, context: ApiContext) {
  route.post('/servers/:slug/publish', publishServer, {
    ...shared,
    summary: 'Ask for review or, under self-publish, approve what is listed',
    body: z.strictObject({ digest: sha256.optional() }),
    handler: async ({ asker, body, run }) => commandedView(context, asker, await run(body.digest)),
  });

  route.post('/servers/:slug/approve', approveServer, {
    ...shared,
    summary: 'Approve a server exactly as it was reviewed, but for its rejected changes',
    body: z.strictObject({ digest: sha256 }),
    handler: async ({ asker, body, run }) => commandedView(context, asker, await run(body.digest)),
  });

  route.post('/servers/:slug/reject', rejectServer, {
    ...shared,
    summary: 'Reject a server, with a note for its team',
    body: z.strictObject({ note }),
    handler: async ({ asker, body, run }) => commandedView(context, asker, await run(body.note)),
  });

  route.post('/servers/:slug/withdraw', withdrawServer, {
    ...shared,
    summary: 'Make a server private again',
    handler: async ({ asker, run }) => commandedView(context, asker, await run()),
  });

  route.post('/servers/:slug/approvals', approveChanges, {
    ...shared,
    summary: 'Approve changed and new capabilities by fingerprint, all or none',
    body: z.strictObject({ capabilities: several(reviewed) }),
    handler: async ({ asker, body, run }) =>
      commandedView(context, asker, await run(body.capabilities)),
  });

  route.post('/servers/:slug/rejections', rejectChanges, {
    ...shared,
    summary: 'Reject one change, with a note for its team',
    body: reviewed.extend({ note }),
    handler: async ({ asker, body, run }) =>
      commandedView(context, asker, await run([body], body.note)),
  });

  route.post('/servers/:slug/changes/reject', rejectChanges, {
    ...shared,
    summary: 'Reject several changes with one note, all or none',
    body: z.strictObject({ capabilities: several(reviewed), note }),
    handler: async ({ asker, body, run }) =>
      commandedView(context, asker, await run(body.capabilities, body.note)),
  });

  route.post('/servers/:slug/overrides', overrideRejections, {
    ...shared,
    summary: 'Approve rejected changes by naming their rejections, all or none',
    body: z.strictObject({
      capabilities: several(reviewed.extend({ rejection: sha256.describe('Its id.') })),
    }),
    handler: async ({ asker, body, run }) =>
      commandedView(context, asker, await run(body.capabilities)),
  });
}

export function reviewQueueRoute(route: Routes, context: ApiContext) {
  route.get('/review-queue', anyPerson, {
    summary: 'List the readable servers that wait for a decision',
    query: z.strictObject({
      state: z
        .enum(QUEUES)
        .default('waiting')
        .describe('Or those with a rejection, or those that wait in an archived team.'),
      ...pageQuery(slug),
    }),
    response: { 200: pageOf(serverSchema) },
    async handler({ asker, query: { state, cursor: after, limit } }) {
      const teams = teamsWhere(asker.access, asker.actor, 'read');
      const isArchived = (team: string) => asker.access.teams.get(team)?.archived === true;
      const ids = (await unsettledServers(context.sql, teams))
        .filter((server) => queuesOf(server, isArchived(server.team))[state])
        .map(({ id }) => id);
      const rows = await currentServers(context.sql, { ids, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, ({ server }) => server.slug);
      return { items: await serverViews(context, asker, items), next };
    },
  });
}
