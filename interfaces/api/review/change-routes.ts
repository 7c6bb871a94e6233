import { z } from 'zod';
import { existing } from '../../../domain/refusal.js';
import { RELEASE_STATUSES } from '../../../domain/release/release.js';
import { approvalsAt } from '../../../projections/audit-log/serving-queries.js';
import { releasesOf } from '../../../projections/history/release-queries.js';
import { listedIn, releasesMeant } from '../releases/contents.js';
import { releaseSchema, releaseView } from '../releases/views.js';
import { reviewOf } from '../../../application/review/accept-edits.js';
import type { Access, Asker } from '../../../domain/access/access.js';
import { isReviewedByTeam } from '../../../domain/access/permissions.js';
import { component, definition, list } from '../../../domain/fields.js';
import {
  changesOfRelease,
  isUnstable,
  settingsEdits,
  type PendingChange,
} from '../../../domain/review/changes.js';
import { isWithin } from '../../../domain/review/differences.js';
import { withWords } from '../../../domain/review/edits.js';
import { acceptedGroups } from '../../../domain/review/progress.js';
import { riskOf, type Risk } from '../../../domain/review/risk.js';
import { editSchema, findingSchema, risk } from '../../../domain/review/shapes.js';
import { isRejected, rejectionOf } from '../../../domain/server/capability-state.js';
import { serverDigest } from '../../../domain/server/digest.js';
import { SERVER_STATUSES, type ServerRef } from '../../../domain/server/server.js';
import { definitionTexts, serverAt, type Moment } from '../../../projections/history/queries.js';
import { lastApproval } from '../../../projections/timeline/queries.js';
import type { Routes } from '../api.js';
import { pageful } from '../large-pages.js';
import { pageOf, pageQuery } from '../paging.js';
import { moment, readsServer, resolveMoment } from '../servers/lookups.js';
import { serverSchema } from '../servers/views.js';
import {
  analysis,
  capabilityFilter,
  cursorAfter,
  matching,
  pendingAt,
  ref,
  registered,
  type ReviewContext,
} from './context.js';
import { acceptanceSchema, decidedView, rejectionField, rejectionView } from './decision-views.js';

const pendingFields = {
  status: z.enum(['changed', 'new']),
  fingerprint: z.string(),
  approvedFingerprint: z.string().optional(),
  unstable: z.boolean().describe('It keeps changing.'),
  timesChanged: z.number().describe('Since it was last approved or first listed.'),
  rejectionNote: z.string().optional().describe('Present if this very change was rejected.'),
  rejection: rejectionField,
  invalid: z.string().optional().describe('Why it is never served.'),
  onceApproved: acceptanceSchema
    .optional()
    .describe('Present if this very text was approved before.'),
  release: z
    .object({
      id: z.string(),
      label: z.string(),
      status: z.enum(RELEASE_STATUSES),
      fingerprint: z
        .string()
        .describe(
          "The release's text of it. If that is another, the deploy differs from the release.",
        ),
      note: z.string().optional().describe('Why the release was rejected.'),
    })
    .optional()
    .describe('The recent release that it was meant to be part of.'),
};

const pendingSchema = ref.extend(pendingFields);

const changeSchema = pendingSchema
  .extend({
    ...analysis,
    definition,
    editsFromRelease: list(editSchema)
      .optional()
      .describe("How it differs from the release's text."),
  })
  .meta({ id: 'Change' });

const groupSchema = component('EditGroup', {
  id: z.string(),
  risk,
  edits: list(editSchema).describe('As they are in the first of the capabilities.'),
  findings: list(findingSchema).describe('Those within the edits.'),
  capabilities: list(pendingSchema),
  accepted: acceptanceSchema.optional().describe('Present if it needs no further decision.'),
});

/** What every page of a review says of the moment that it shows. */
const reviewFields = {
  revision: z.number(),
  digest: z.string().describe('At that revision.'),
  latestRevision: z.number(),
  status: z.enum(SERVER_STATUSES),
  earlierRejection: serverSchema.shape.earlierRejection,
  total: z.number().describe('Over all pages.'),
  risks: z.record(risk, z.number()).describe('How many of the total have each risk.'),
  settings: list(editSchema).describe(
    'How they differ from when the server was last approved. Of a release, its new URL.',
  ),
  byTeam: z
    .boolean()
    .describe("Whether its own team's admins decide, for their own gateways alone."),
  release: releaseSchema
    .optional()
    .describe('Present if a release is reviewed. `digest` is then its own.'),
  gone: list(ref).optional().describe('What a release no longer lists.'),
};

const groupsPageSchema = pageOf(groupSchema).extend(reviewFields);
const changesPageSchema = pageOf(changeSchema).extend(reviewFields);

/** About what a capability adds to a group, besides its name. */
const CAPABILITY_CHARACTERS = 250;

const index = z.int().min(0);
const query = { at: moment.optional(), ...pageQuery(z.tuple([index, index])) };

const pendingState = (access: Access, { kind, name, from, to, capability }: PendingChange) =>
  ({
    kind,
    name,
    status: from === undefined ? 'new' : 'changed',
    fingerprint: to,
    approvedFingerprint: from,
    unstable: isUnstable(capability),
    timesChanged: capability.changes,
    rejectionNote: rejectionOf(capability)?.note,
    rejection: rejectionView(access, capability),
    invalid: capability.invalid,
  }) satisfies z.output<typeof pendingSchema>;

function totals(rated: readonly { risk: Risk }[]) {
  const risks = { high: 0, normal: 0, cosmetic: 0 };
  for (const { risk } of rated) risks[risk]++;
  return { total: rated.length, risks };
}

const releaseIn = (params: { slug: string; id?: string }) => params.id;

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

  /** What a release changes, against what is approved now or was until the release was. */
  async function ofRelease(asker: Asker, serverId: string, id: string, shown: Moment | undefined) {
    const [row] = await releasesOf(sql, serverId, { id, limit: 1 });
    const { release, approvedAt } = existing(row, 'release');
    const isApproved = approvedAt !== null && release.rejection === undefined;
    const then = await pendingAt(
      context,
      asker,
      serverId,
      'at',
      shown ?? (isApproved ? { revision: approvedAt - 1 } : undefined),
    );
    const { pending, gone } = changesOfRelease(then.capabilities, await listedIn(sql, release));
    const judged = await context.services.judge(
      serverId,
      pending.map(({ capability }) => capability),
      async (some) => {
        const texts = await definitionTexts(
          sql,
          some.map(({ fingerprint }) => fingerprint),
        );
        return some.map((each) => ({ ...each, text: texts.get(each.fingerprint) ?? '' }));
      },
    );
    const settings = settingsEdits(then.server, {
      ...then.server,
      url: release.url ?? then.server.url,
    });
    return {
      ...then,
      pending: pending.map((change, at) => ({
        ...change,
        capability: judged[at] ?? change.capability,
      })),
      own: { digest: release.digest, settings, release: releaseView(asker.access, release), gone },
    };
  }

  async function ofServer(asker: Asker, id: string, shown: Moment | undefined) {
    const then = await pendingAt(context, asker, id, 'at', shown);
    const { server, revision, capabilities } = then;
    const approvedAt = await lastApproval(sql, id, revision);
    const approved = approvedAt === undefined ? undefined : await serverAt(sql, id, approvedAt);
    const digest = serverDigest(
      server,
      capabilities.filter(({ gone }) => !gone),
    );
    return { ...then, own: { digest, settings: approved ? settingsEdits(approved, server) : [] } };
  }

  /** The cursor holds the revision, so every page shows the same moment. */
  async function review(
    asker: Asker,
    { id }: ServerRef,
    release: string | undefined,
    { at, cursor }: { at?: Moment | undefined; cursor?: [number, number] | undefined },
  ) {
    const shown = cursor ? { revision: cursor[0] } : at;
    const { server, revision, capabilities, pending, own } = await (release
      ? ofRelease(asker, id, release, shown)
      : ofServer(asker, id, shown));
    const fields = {
      ...own,
      revision,
      latestRevision: await resolveMoment(sql, id, 'at'),
      status: server.status,
      byTeam: !release && isReviewedByTeam(asker.access, server),
      earlierRejection: server.earlierRejection,
      settings: own.settings.map(withWords),
    };

    /** Gives the standing of any of `changes`, with what is known of its text from elsewhere. */
    async function statesOf(changes: readonly PendingChange[]) {
      const distinct = [...new Set(changes.map(({ capability }) => capability))];
      const approvals = await approvalsAt(sql, id, revision, distinct);
      const earlier = new Map(distinct.map((capability, place) => [capability, approvals[place]]));
      const meant =
        release || distinct.length === 0 ? undefined : await releasesMeant(sql, id, revision);
      return (change: PendingChange) => {
        const [approval, found] = [earlier.get(change.capability), meant?.(change.capability)];
        return {
          ...pendingState(asker.access, change),
          onceApproved:
            approval && decidedView(asker.access, { by: approval.actor, at: approval.at }),
          release: found && {
            ...found.release,
            fingerprint: found.fingerprint,
            note: found.release.rejection?.note,
          },
        };
      };
    }
    return {
      state: registered(server, capabilities),
      pending,
      fields,
      statesOf,
      offset: cursor?.[1] ?? 0,
    };
  }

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
      const { pending, fields, statesOf, offset } = await review(
        asker,
        server,
        releaseIn(params),
        query,
      );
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

  route.get('/servers/:slug/changes/groups', readsServer(sql), {
    summary: 'List each distinct pending edit once, with the capabilities that it touches',
    query: z.strictObject({
      ...query,
      accepted: z
        .stringbool()
        .optional()
        .describe('Lists accepted groups even if the groups then outnumber the changes.'),
    }),
    response: { 200: groupsPageSchema },
    async handler({ asker, server, params, query }) {
      const { state, pending, fields, statesOf, offset } = await review(
        asker,
        server,
        releaseIn(params),
        query,
      );
      // Only this page's groups are kept while their changes are analysed.
      const { wanted, ...counts } = await analyser.grouped(server.id, pending).then((all) => {
        const fits = query.accepted || all.length <= pending.length;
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
        releaseIn(params) ? [] : wanted,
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
