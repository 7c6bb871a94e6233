import { z } from 'zod';
import { reviewOf } from '../../../application/review/accept-edits.js';
import type { PendingChange } from '../../../domain/review/changes.js';
import { isWithin } from '../../../domain/review/differences.js';
import { acceptedGroups } from '../../../domain/review/progress.js';
import { riskOf, type Risk } from '../../../domain/review/risk.js';
import { isRejected } from '../../../domain/server/capability-state.js';
import type { Routes } from '../api.js';
import { pageful } from '../large-pages.js';
import { pageQuery } from '../paging.js';
import { moment, readsServer } from '../servers/lookups.js';
import { changesPageSchema, groupsPageSchema } from './change-shapes.js';
import { capabilityFilter, cursorAfter, matching, type ReviewContext } from './context.js';
import { decidedView } from './decision-views.js';
import { readReview } from './read-review.js';

/** About what a capability adds to a group, besides its name. */
const CAPABILITY_CHARACTERS = 250;

const index = z.int().min(0);
const query = { at: moment.optional(), ...pageQuery(z.tuple([index, index])) };

function totals(rated: readonly { risk: Risk }[]) {
  const risks = { high: 0, normal: 0, cosmetic: 0 };
  for (const { risk } of rated) risks[risk]++;
  return { total: rated.length, risks };
}

/** A release is reviewed in the same shapes as a server's pending changes. */
export function changeRoutes(route: Routes, context: ReviewContext) {
  routesAt(route, context, '/servers/:slug/changes', 'what waits for a reviewer');
  routesAt(route, context, '/servers/:slug/releases/:id/changes', 'what a release changes');
}

function routesAt(
  route: Routes,
  context: ReviewContext,
  path: `/servers/:slug/${string}`,
  what: string,
) {
  const { sql, analyser } = context;

  /** How a deployed text differs from its release's, where that is not the approved one. */
  async function editsFromRelease(
    serverId: string,
    { kind, name, from, to }: PendingChange,
    released: string | undefined,
  ) {
    if (released === undefined || released === to || released === from) return undefined;
    for await (const { edits } of analyser.analysed(serverId, [{ kind, name, from: released, to }]))
      return edits;
    return undefined;
  }

  route.get(path, readsServer(sql), {
    summary: `List ${what}, against what was last approved, riskiest first`,
    query: z.strictObject({
      ...query,
      ...capabilityFilter,
      undecided: z.stringbool().optional().describe('Leaves out what is rejected.'),
    }),
    response: { 200: changesPageSchema },
    async handler({ asker, server, params, query }) {
      const { pending, fields, statesOf, offset } = await readReview(context, {
        asker,
        server,
        params,
        query,
      });
      const listed = pending.filter(
        ({ capability }) => !query.undecided || !isRejected(capability),
      );
      const ranked = await analyser.ranked(server.id, listed.filter(matching(query)));
      const wanted: PendingChange[] = ranked.slice(offset, offset + query.limit);
      const shown = await pageful(analyser.analysed(server.id, wanted));
      const stateOf = await statesOf(shown);
      const items = [];
      for (const change of shown) {
        const state = stateOf(change);
        items.push({
          ...change,
          ...state,
          editsFromRelease: await editsFromRelease(server.id, change, state.release?.fingerprint),
        });
      }
      return {
        ...fields,
        ...totals(ranked),
        items,
        next: cursorAfter([fields.revision], offset + shown.length, ranked.length),
      };
    },
  });

  route.get(`${path}/groups`, readsServer(sql), {
    summary: `List each distinct edit of ${what} once, with the capabilities that it touches`,
    query: z.strictObject({
      ...query,
      accepted: z
        .stringbool()
        .optional()
        .describe('Lists accepted groups even if the groups then outnumber the changes.'),
    }),
    response: { 200: groupsPageSchema },
    async handler({ asker, server, params, query }) {
      const { state, pending, fields, statesOf, offset } = await readReview(context, {
        asker,
        server,
        params,
        query,
      });
      // Only this page's groups are kept while their changes are analysed.
      const { wanted, ...counts } = await analyser.grouped(server.id, pending).then((all) => {
        const fits = query.accepted || 'release' in fields || all.length <= pending.length;
        const decided = fits
          ? undefined
          : acceptedGroups(reviewOf(asker, state.server, state), all);
        const groups = all.filter(({ id }) => !decided?.has(id));
        return { wanted: groups.slice(offset, offset + query.limit), ...totals(groups) };
      });
      const firsts = wanted.flatMap((group) => {
        const [first] = group.changes;
        return first
          ? { kind: first.kind, name: first.name, from: first.from, to: first.to, group }
          : [];
      });
      const shown = await pageful(analyser.analysed(server.id, firsts), ({ group }) =>
        group.changes.reduce((sum, { name }) => sum + name.length + CAPABILITY_CHARACTERS, 0),
      );
      const accepted = acceptedGroups(
        reviewOf(asker, state.server, state),
        'release' in fields ? [] : wanted,
      );
      const stateOf = await statesOf(shown.flatMap(({ group }) => group.changes));
      const items = shown.map(({ group, edits: all, findings }) => {
        const acceptance = accepted.get(group.id);
        const own = all.filter(({ id }) => group.edits.some((edit) => edit.id === id));
        // The ids differ if a deadline cut the rating or the analysis short. Then all is shown.
        const edits = own.length === group.edits.length ? own : all;
        return {
          ...group,
          risk: riskOf([group, ...edits]),
          edits,
          findings: findings.filter(({ path }) => edits.some((edit) => isWithin(path, edit.path))),
          capabilities: group.changes.map(stateOf),
          accepted: acceptance && decidedView(asker.access, acceptance),
        };
      });
      const next = cursorAfter([fields.revision], offset + items.length, counts.total);
      return { ...fields, ...counts, items, next };
    },
  });
}
