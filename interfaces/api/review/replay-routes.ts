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
import { capabilitiesAt, capabilitySteps, serverAt } from '../../../projections/history/queries.js';
import { serverTimeline } from '../../../projections/timeline/queries.js';
import type { Api } from '../api.js';
import { capabilityRef } from '../fields.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { readsServer } from '../servers/guards.js';
import { LATEST, moment, resolveMoment, serverThen } from '../servers/past.js';
import { capabilityFilter, cursorAfter, matching, pageful, type ReviewContext } from './context.js';
import {
  capabilityStepSchema,
  diffPageSchema,
  stateSchema,
  timelineEntrySchema,
} from './schemas.js';

const changeOf = ({ from, to }: Pair) =>
  from === undefined
    ? ('added' as const)
    : to === undefined
      ? ('gone' as const)
      : ('changed' as const);

export function replayRoutes(api: Api, { sql, analyser }: ReviewContext) {
  const route = api('History');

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
    query: z.strictObject(pageQuery(z.int())),
    response: { 200: pageOf(timelineEntrySchema) },
    async handler({ asker, server, query: { cursor = LATEST, limit } }) {
      const { people } = asker.access;
      const rows = await serverTimeline(sql, server.id, cursor, limit + 1);
      const named = rows.map((row) => ({ ...row, actorName: people.get(row.actor)?.name }));
      return page(named, limit, ({ firstRevision }) => firstRevision);
    },
  });

  route.get('/servers/:slug/capabilities/timeline', readsServer(sql), {
    summary: 'List what happened to one capability, newest first, with the edits of each change',
    query: capabilityRef.extend(pageQuery(z.int())),
    response: { 200: pageOf(capabilityStepSchema) },
    async handler({ asker, server: { id }, query: { kind, name, cursor, limit } }) {
      const { people } = asker.access;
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
