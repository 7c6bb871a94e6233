import { z } from 'zod';
import { reviewOf } from '../../../application/review/accept-edits.js';
import type { Access } from '../../../domain/access/access.js';
import { component, definition, list } from '../../../domain/fields.js';
import { isUnstable, settingsEdits, type PendingChange } from '../../../domain/review/changes.js';
import { isWithin } from '../../../domain/review/differences.js';
import { withWords } from '../../../domain/review/edits.js';
import { acceptedGroups } from '../../../domain/review/progress.js';
import { riskOf, type Risk } from '../../../domain/review/risk.js';
import { editSchema, findingSchema, risk } from '../../../domain/review/shapes.js';
import { isRejected, rejectionOf } from '../../../domain/server/capability-state.js';
import { serverDigest } from '../../../domain/server/digest.js';
import { SERVER_STATUSES, type ServerRef } from '../../../domain/server/server.js';
import { serverAt, type Moment } from '../../../projections/history/queries.js';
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
};

const pendingSchema = ref.extend(pendingFields);

const changeSchema = pendingSchema.extend({ ...analysis, definition }).meta({ id: 'Change' });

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
  settings: list(editSchema).describe('How they differ from when the server was last approved.'),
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

export function changeRoutes(route: Routes, context: ReviewContext) {
  const { sql, analyser } = context;

  /** The cursor holds the revision, so every page shows the same moment. */
  async function review(
    { id }: ServerRef,
    { at, cursor }: { at?: Moment | undefined; cursor?: [number, number] | undefined },
  ) {
    const shown = cursor ? { revision: cursor[0] } : at;
    const { server, revision, capabilities, pending } = await pendingAt(context, id, 'at', shown);
    const approvedAt = await lastApproval(sql, id, revision);
    const approved = approvedAt === undefined ? undefined : await serverAt(sql, id, approvedAt);
    const state = registered(server, capabilities);
    const fields = {
      revision,
      digest: serverDigest(server, state.capabilities.values()),
      latestRevision: await resolveMoment(sql, id, 'at'),
      status: server.status,
      earlierRejection: server.earlierRejection,
      settings: approved ? settingsEdits(approved, server).map(withWords) : [],
    };
    return { state, pending, fields, offset: cursor?.[1] ?? 0 };
  }

  route.get('/servers/:slug/changes', readsServer(sql), {
    summary: 'List what waits for a reviewer, against what was last approved, riskiest first',
    query: z.strictObject({
      ...query,
      ...capabilityFilter,
      undecided: z.stringbool().optional().describe('Leaves out what is rejected.'),
    }),
    response: { 200: changesPageSchema },
    async handler({ asker, server, query }) {
      const { pending, fields, offset } = await review(server, query);
      const listed = pending.filter(
        ({ capability }) => !query.undecided || !isRejected(capability),
      );
      const ranked = await analyser.ranked(server.id, listed.filter(matching(query)));
      const wanted: PendingChange[] = ranked.slice(offset, offset + query.limit);
      const shown = await pageful(analyser.analysed(server.id, wanted));
      return {
        ...fields,
        ...totals(ranked),
        items: shown.map((change) => ({ ...change, ...pendingState(asker.access, change) })),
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
    async handler({ asker, server, query }) {
      const { state, pending, fields, offset } = await review(server, query);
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
      const accepted = acceptedGroups(reviewOf(asker, state.server, state), wanted);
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
          capabilities: group.changes.map((change) => pendingState(asker.access, change)),
          accepted: acceptance && decidedView(asker.access, acceptance),
        };
      });
      const next = cursorAfter([fields.revision], offset + items.length, counts.total);
      return { ...fields, ...counts, items, next };
    },
  });
}
