import { z } from 'zod';
import { actorName } from '../../../domain/access/access.js';
import { blockOn } from '../../../domain/server/blocks.js';
import {
  capabilityKind,
  capabilityName,
  capabilityRef,
  component,
  definition,
  list,
  time,
} from '../../../domain/fields.js';
import { notFound } from '../../../domain/refusal.js';
import { pairsBetween, settingsEdits, type Pair } from '../../../domain/review/changes.js';
import { withWords } from '../../../domain/review/edits.js';
import { editSchema, risk } from '../../../domain/review/shapes.js';
import { describeStep, happened, timelineEntrySchema } from '../../../domain/review/timeline.js';
import {
  CAPABILITY_STATUSES,
  capabilityStatus,
  rejectionOf,
} from '../../../domain/server/capability-state.js';
import {
  capabilitiesAt,
  capabilitySteps,
  serverAt,
  serverHistory,
  type Moment,
} from '../../../projections/history/queries.js';
import { serverTimeline } from '../../../projections/timeline/queries.js';
import type { Routes } from '../api.js';
import { pageful } from '../large-pages.js';
import { page, pageOf, pageQuery } from '../paging.js';
import {
  LATEST,
  moment,
  readsServer,
  resolveMoment,
  serverThen,
  withDefinitions,
} from '../servers/lookups.js';
import { serverSchema } from '../servers/views.js';
import {
  analysis,
  capabilityFilter,
  cursorAfter,
  matching,
  ref,
  type ReviewContext,
} from './context.js';
import { rejectionField, rejectionView } from './decision-views.js';

const capabilitySchema = component('Capability', {
  kind: capabilityKind,
  name: z.string(),
  status: z.enum(CAPABILITY_STATUSES),
  fingerprint: z.string(),
  approvedFingerprint: z.string().optional(),
  approvedForTeam: z
    .boolean()
    .optional()
    .describe("True if its team has approved this text for the team's own gateways."),
  blocked: z.boolean().optional().describe('True if a block stops it.'),
  rejection: rejectionField,
  invalid: z.string().optional().describe('Why it is never served.'),
  definition,
});

const historyEntrySchema = z.object({
  revision: z.number(),
  type: z.string(),
  at: time,
  actor: z.string().describe("A person's id, or `system`."),
  actorName: z.string().optional(),
  requestId: z.string(),
  data: z.unknown(),
  before: z.unknown().optional(),
});

const stateSchema = serverSchema
  .pick({ revision: true, name: true, description: true, url: true, enabled: true, status: true })
  .extend({ authMode: z.enum(['none', 'header', 'oauth']) })
  .meta({ id: 'ServerState' });

const differenceSchema = ref
  .extend({
    change: z.enum(['added', 'changed', 'gone']),
    fromFingerprint: z.string().optional(),
    toFingerprint: z.string().optional(),
    ...analysis,
    definition: definition.optional(),
  })
  .meta({ id: 'Difference' });

const capabilityStepSchema = component('CapabilityStep', {
  ...happened,
  status: z.enum(CAPABILITY_STATUSES),
  fingerprint: z.string(),
  risk: risk.optional(),
  edits: list(editSchema).optional().describe('From the version before, if it changed.'),
});

const diffPageSchema = pageOf(differenceSchema).extend({
  from: z.number().describe('A revision; -1 is before the registration.'),
  to: z.number(),
  total: z.number(),
  settings: list(editSchema),
});

const upToMoment = {
  at: moment.optional().describe('Leaves out what began after this revision or time.'),
  ...pageQuery(z.int()),
};

const changeOf = ({ from, to }: Pair) =>
  from === undefined
    ? ('added' as const)
    : to === undefined
      ? ('gone' as const)
      : ('changed' as const);

export function replayRoutes(route: Routes, { sql, analyser }: ReviewContext) {
  /** The revision before which a timeline up to `at` ends. */
  const endAt = async ({ id }: { id: string }, at: Moment | undefined) =>
    at ? (await resolveMoment(sql, id, 'at', at)) + 1 : LATEST;

  route.get('/servers/:slug/capabilities', readsServer(sql), {
    summary: "List a server's capabilities, now or at any moment",
    query: z.strictObject({
      at: moment.optional(),
      since: moment
        .optional()
        .describe('Only those changed or decided after this revision or time.'),
      kind: capabilityKind.optional(),
      ...pageQuery(z.tuple([z.int().min(0), capabilityKind, capabilityName])),
    }),
    response: { 200: pageOf(capabilitySchema).extend({ revision: z.number() }) },
    async handler({ asker, server: { id }, query: { at, kind, cursor, limit, ...query } }) {
      // The cursor holds the revision, so every page shows the same moment.
      const revision = cursor?.[0] ?? (await resolveMoment(sql, id, 'at', at));
      const after = cursor && ([cursor[1], cursor[2]] as const);
      const since = query.since && (await resolveMoment(sql, id, 'since', query.since));
      const rows = await capabilitiesAt(sql, id, revision, {
        kind,
        since,
        after,
        limit: limit + 1,
      });
      const shown = await pageful(withDefinitions(sql, rows.slice(0, limit)));
      const { next } = page(rows, shown.length, (last) => [revision, last.kind, last.name]);
      const then = await serverAt(sql, id, revision);
      const views = shown.map((capability) => ({
        ...capability,
        status: capabilityStatus(capability),
        approvedFingerprint: capability.approved,
        approvedForTeam: capability.teamApproved === capability.fingerprint || undefined,
        blocked: then && blockOn(then, capability) && true,
        rejection: rejectionView(asker.access, capability),
      }));
      return { items: views, next, revision };
    },
  });

  route.get('/servers/:slug/history', readsServer(sql), {
    summary: "List a server's events, oldest first",
    query: z.strictObject(pageQuery(z.int())),
    response: { 200: pageOf(historyEntrySchema) },
    async handler({ asker, server, query: { cursor = -1, limit } }) {
      const rows = await serverHistory(sql, server.id, cursor, limit + 1);
      const named = rows.map((row) => ({ ...row, actorName: actorName(asker.access, row.actor) }));
      return page(named, limit, ({ revision }) => revision);
    },
  });

  route.get('/servers/:slug/diff', readsServer(sql), {
    summary: "Compare a server's capabilities and settings at two moments, riskiest first",
    query: z.strictObject({
      from: moment,
      to: moment.optional(),
      ...capabilityFilter,
      ...pageQuery(z.tuple([z.int().min(-1), z.int().min(-1), z.int().min(0)])),
    }),
    response: { 200: diffPageSchema },
    async handler({ server: { id }, query }) {
      const [from, to, offset] = query.cursor ?? [
        await resolveMoment(sql, id, 'from', query.from),
        await resolveMoment(sql, id, 'to', query.to),
        0,
      ];
      const pairs = pairsBetween(
        await capabilitiesAt(sql, id, from),
        await capabilitiesAt(sql, id, to),
      );
      const ranked: Pair[] = await analyser.ranked(id, pairs.filter(matching(query)));
      const shown = await pageful(
        analyser.analysed(id, ranked.slice(offset, offset + query.limit)),
      );
      const settings = settingsEdits(await serverAt(sql, id, from), await serverAt(sql, id, to));
      return {
        from,
        to,
        total: ranked.length,
        settings: settings.map(withWords),
        items: shown.map((pair) => ({
          ...pair,
          change: changeOf(pair),
          fromFingerprint: pair.from,
          toFingerprint: pair.to,
        })),
        next: cursorAfter([from, to], offset + shown.length, ranked.length),
      };
    },
  });

  route.get('/servers/:slug/state', readsServer(sql), {
    summary: 'Say where a server was and how it stood, at any moment',
    query: z.strictObject({ at: moment.optional() }),
    response: { 200: stateSchema },
    async handler({ server: { id }, query }) {
      const { server, revision } = await serverThen(sql, id, 'at', query.at);
      return { ...server, revision, authMode: server.auth.mode };
    },
  });

  route.get('/servers/:slug/timeline', readsServer(sql), {
    summary: 'List what happened to a server, newest first, with refreshes folded',
    query: z.strictObject(upToMoment),
    response: { 200: pageOf(timelineEntrySchema) },
    async handler({ asker, server, query: { at, cursor, limit } }) {
      const rows = await serverTimeline(
        sql,
        server.id,
        cursor ?? (await endAt(server, at)),
        limit + 1,
      );
      const named = rows.map((row) => ({ ...row, actorName: actorName(asker.access, row.actor) }));
      return page(named, limit, ({ firstRevision }) => firstRevision);
    },
  });

  route.get('/servers/:slug/capabilities/timeline', readsServer(sql), {
    summary: 'List what happened to one capability, newest first, with the edits of each change',
    query: capabilityRef.extend(upToMoment),
    response: { 200: pageOf(capabilityStepSchema) },
    async handler({ asker, server, query: { kind, name, at, cursor, limit } }) {
      const rows = await capabilitySteps(
        sql,
        server.id,
        { kind, name },
        cursor ?? (await endAt(server, at)),
        limit + 1,
      );
      if (rows.length === 0 && cursor === undefined) throw notFound('capability');
      // A step that is no change of definition compares a version with itself.
      const steps = rows.slice(0, limit).map((step, index) => {
        const to = step.capability.fingerprint;
        const changed = step.type === 'CapabilityChanged';
        const from = changed ? rows[index + 1]?.capability.fingerprint : to;
        return { kind, name, from, to, changed, step };
      });
      const shown = await pageful(analyser.analysed(server.id, steps));
      const items = shown.map(({ step, changed, risk, edits }) => ({
        ...step,
        actorName: actorName(asker.access, step.actor),
        summary: describeStep(step.type, step.capability),
        why: step.type === 'ChangeRejected' ? rejectionOf(step.capability)?.note : undefined,
        status: capabilityStatus(step.capability),
        fingerprint: step.capability.fingerprint,
        ...(changed && { risk, edits }),
      }));
      return { items, next: page(rows, items.length, ({ revision }) => revision).next };
    },
  });
}
