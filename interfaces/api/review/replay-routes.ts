import { z } from 'zod';
import { notFound } from '../../../domain/refusal.js';
import {
  pairsBetween,
  rejectionNote,
  settingsEdits,
  type Pair,
} from '../../../domain/review/changes.js';
import { withWords } from '../../../domain/review/edits.js';
import { describeStep } from '../../../domain/review/timeline.js';
import { capabilityStatus } from '../../../domain/server/capability-state.js';
import { capabilitiesAt } from '../../../projections/history/queries.js';
import { capabilitySteps, serverAt } from '../../../projections/history/review-queries.js';
import { serverTimeline } from '../../../projections/timeline/queries.js';
import type { Api } from '../api.js';
import { capabilityRef, slugParams as params } from '../fields.js';
import { askerOf, readsServer, serverOf } from '../guards.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { LATEST, moment, resolveMoment, serverThen } from '../servers/past.js';
import { capabilityFilter, cursorAfter, matching, pageful, type ReviewContext } from './context.js';
import {
  capabilityStepSchema,
  diffPageSchema,
  stateSchema,
  timelineEntrySchema,
} from './schemas.js';

const tags = ['History'];

const changeOf = ({ from, to }: Pair) =>
  from === undefined
    ? ('added' as const)
    : to === undefined
      ? ('gone' as const)
      : ('changed' as const);

export function replayRoutes(api: Api, { sql, analyser }: ReviewContext) {
  api.get('/servers/:slug/diff', {
    config: readsServer,
    schema: {
      tags,
      summary: "Compare a server's capabilities and settings at two moments, riskiest first",
      params,
      querystring: z.strictObject({
        from: moment,
        to: moment.optional(),
        ...capabilityFilter,
        ...pageQuery(z.tuple([z.int().min(-1), z.int().min(-1), z.int().min(0)])),
      }),
      response: { 200: diffPageSchema },
    },
    async handler(request) {
      const { id } = serverOf(request);
      const { query } = request;
      const [from, to, offset] = query.cursor ?? [
        await resolveMoment(sql, id, 'from', query.from),
        await resolveMoment(sql, id, 'to', query.to),
        0,
      ];
      const pairs = pairsBetween(
        await capabilitiesAt(sql, id, from),
        await capabilitiesAt(sql, id, to),
      );
      const ranked: Pair[] = await analyser.ranked(pairs.filter(matching(query)));
      const shown = await pageful(analyser.analysed(ranked.slice(offset, offset + query.limit)));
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

  api.get('/servers/:slug/state', {
    config: readsServer,
    schema: {
      tags,
      summary: 'Say where a server was and how it stood, at any moment',
      params,
      querystring: z.strictObject({ at: moment.optional() }),
      response: { 200: stateSchema },
    },
    async handler(request) {
      const { id } = serverOf(request);
      const { server, revision } = await serverThen(sql, id, 'at', request.query.at);
      return { ...server, revision, authMode: server.auth.mode };
    },
  });

  api.get('/servers/:slug/timeline', {
    config: readsServer,
    schema: {
      tags,
      summary: 'List what happened to a server, newest first, with refreshes folded',
      params,
      querystring: z.strictObject(pageQuery(z.int())),
      response: { 200: pageOf(timelineEntrySchema) },
    },
    async handler(request) {
      const { people } = askerOf(request).access;
      const { cursor = LATEST, limit } = request.query;
      const rows = await serverTimeline(sql, serverOf(request).id, cursor, limit + 1);
      const named = rows.map((row) => ({ ...row, actorName: people.get(row.actor)?.name }));
      return page(named, limit, ({ firstRevision }) => firstRevision);
    },
  });

  api.get('/servers/:slug/capabilities/timeline', {
    config: readsServer,
    schema: {
      tags,
      summary: 'List what happened to one capability, newest first, with the edits of each change',
      params,
      querystring: capabilityRef.extend(pageQuery(z.int())),
      response: { 200: pageOf(capabilityStepSchema) },
    },
    async handler(request) {
      const { people } = askerOf(request).access;
      const { kind, name, cursor, limit } = request.query;
      const { id } = serverOf(request);
      const rows = await capabilitySteps(sql, id, { kind, name }, cursor ?? LATEST, limit + 1);
      if (rows.length === 0 && cursor === undefined) throw notFound('capability');
      // A step that is no change of definition compares a version with itself.
      const steps = rows.slice(0, limit).map((step, index) => {
        const to = step.capability.fingerprint;
        const changed = step.type === 'CapabilityChanged';
        const from = changed ? rows[index + 1]?.capability.fingerprint : to;
        return { kind, name, from, to, changed, step };
      });
      const shown = await pageful(analyser.analysed(steps));
      const items = shown.map(({ step, changed, risk, edits }) => ({
        ...step,
        actorName: people.get(step.actor)?.name,
        summary: describeStep(step.type, step.capability),
        why: step.type === 'ChangeRejected' ? rejectionNote(step.capability) : undefined,
        status: capabilityStatus(step.capability),
        fingerprint: step.capability.fingerprint,
        ...(changed && { risk, edits }),
      }));
      return { items, next: page(rows, items.length, ({ revision }) => revision).next };
    },
  });
}
