import { z } from 'zod';
import { acceptEdits, reviewOf, undoAcceptance } from '../../../application/review/accept-edits.js';
import { component, list, sha256 } from '../../../domain/fields.js';
import { GROUP_ID_LENGTH } from '../../../domain/review/differences.js';
import {
  acceptedGroups,
  capabilityNow,
  standingOf,
  STANDINGS,
} from '../../../domain/review/progress.js';
import { obstacleToDeciding } from '../../../domain/review/reviewers.js';
import type { Asker } from '../../../domain/access/access.js';
import type { ServerRef } from '../../../domain/server/server.js';
import type { Routes } from '../api.js';
import { moment, readsServer } from '../servers/lookups.js';
import { MAX_DECIDED_AT_ONCE } from '../servers/publishing-routes.js';
import { commandedView, serverSchema } from '../servers/views.js';
import { pendingAt, ref, registered, type ReviewContext } from './context.js';
import { acceptanceSchema, decidedView, rejectionField, rejectionView } from './decision-views.js';

const MAX_GROUPS_AT_ONCE = 20_000;
const MAX_REVIEWERS_NAMED = 5;

const progressSchema = component('ReviewProgress', {
  capabilities: list(
    ref.extend({
      standing: z.enum(STANDINGS).describe('`outdated` if its text or the URL has changed since.'),
      rejection: rejectionField,
    }),
  ).describe('Those that were pending at that moment, as they stand now.'),
  accepted: z.record(z.string(), acceptanceSchema).describe("By the id of that moment's group."),
  obstacle: z
    .object({
      code: z.string(),
      message: z.string(),
      reviewers: list(z.string()).describe(`The names of up to ${MAX_REVIEWERS_NAMED} who may.`),
    })
    .optional()
    .describe('Why the caller may not decide.'),
});

const acceptedSchema = z.object({
  server: serverSchema,
  approved: list(ref.extend({ fingerprint: z.string() })),
  waiting: list(ref.extend({ reason: z.enum(['other_edits', 'rejected']) })).describe(
    'Touched by those groups, and not approved.',
  ),
  remembered: z.boolean().describe('False during an upgrade from 0.1.0, when none is kept.'),
});

const namedGroups = z.strictObject({
  revision: z.int().min(0).describe('The one at which the groups were listed.'),
  groups: z
    .array(z.string().regex(new RegExp(`^[\\da-f]{${GROUP_ID_LENGTH}}$`), "must be a group's id"))
    .min(1)
    .max(MAX_GROUPS_AT_ONCE),
});

export function progressRoutes(route: Routes, context: ReviewContext) {
  const { sql, analyser } = context;

  const shownAt =
    (asker: Asker, revision: number) =>
    async ({ id }: ServerRef) => {
      const { server, pending } = await pendingAt(context, asker, id, 'revision', { revision });
      return { server, groups: await analyser.grouped(id, pending) };
    };

  route.get('/servers/:slug/changes/progress', readsServer(sql), {
    summary: 'Say what has become of the changes that were pending at a moment',
    query: z.strictObject({ at: moment.optional() }),
    response: { 200: progressSchema },
    async handler({ asker, server: { id }, query }) {
      const { access } = asker;
      const seen = await pendingAt(context, asker, id, 'at', query.at);
      const { server, capabilities } = await pendingAt(context, asker, id, 'at');
      const review = reviewOf(asker, seen.server, registered(server, capabilities));
      const hasAny = capabilities.some(({ accepted }) => accepted);
      const accepted = acceptedGroups(
        review,
        hasAny ? await analyser.grouped(id, seen.pending) : [],
      );
      const obstacle = obstacleToDeciding(asker, server);
      return {
        capabilities: seen.pending.map((change) => {
          const [standing, now] = [standingOf(review, change), capabilityNow(review, change)];
          const rejection = now && standing === 'rejected' ? rejectionView(access, now) : undefined;
          return { kind: change.kind, name: change.name, standing, rejection };
        }),
        accepted: Object.fromEntries(
          Array.from(accepted, ([group, each]) => [group, decidedView(access, each)]),
        ),
        obstacle: obstacle && {
          ...obstacle,
          reviewers: obstacle.reviewers
            .slice(0, MAX_REVIEWERS_NAMED)
            .map((person) => access.people.get(person)?.name ?? person),
        },
      };
    },
  });

  route.post('/servers/:slug/changes/accept', acceptEdits, {
    summary: 'Accept groups of edits, approving each capability whose last edits they are',
    body: namedGroups.extend({
      seenRejections: z
        .array(sha256)
        .max(MAX_DECIDED_AT_ONCE)
        .optional()
        .describe('The ids of rejections since that revision, whose changes are to be left out.'),
    }),
    response: { 200: acceptedSchema },
    async handler({ asker, body: { revision, groups, seenRejections }, run }) {
      const { after, ...outcome } = await run(shownAt(asker, revision), groups, seenRejections);
      return { ...outcome, server: await commandedView(context, asker, after) };
    },
  });

  route.post('/servers/:slug/changes/undo', undoAcceptance, {
    summary: 'Undo the acceptance of groups of edits, where it has approved nothing yet',
    body: namedGroups,
    response: { 200: z.object({ server: serverSchema, undone: list(ref) }) },
    async handler({ asker, body: { revision, groups }, run }) {
      const { after, undone } = await run(shownAt(asker, revision), groups);
      return { undone, server: await commandedView(context, asker, after) };
    },
  });
}
