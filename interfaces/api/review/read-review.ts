// What a review holds at one moment: a server's pending changes, or those of a release.
import type { z } from 'zod';
import type { Access, Asker } from '../../../domain/access/access.js';
import { isReviewedByTeam } from '../../../domain/access/permissions.js';
import { existing } from '../../../domain/refusal.js';
import {
  changesOfRelease,
  isUnstable,
  settingsEdits,
  type PendingChange,
} from '../../../domain/review/changes.js';
import { withWords } from '../../../domain/review/edits.js';
import { rejectionOf } from '../../../domain/server/capability-state.js';
import { serverDigest } from '../../../domain/server/digest.js';
import type { ServerRef } from '../../../domain/server/server.js';
import { approvalsAt } from '../../../projections/audit-log/serving-queries.js';
import { definitionTexts, serverAt, type Moment } from '../../../projections/history/queries.js';
import { releasesOf } from '../../../projections/history/release-queries.js';
import { lastApproval } from '../../../projections/timeline/queries.js';
import { listedIn, releasesMeant } from '../releases/contents.js';
import { releaseView } from '../releases/views.js';
import { resolveMoment } from '../servers/lookups.js';
import type { pendingSchema } from './change-shapes.js';
import { pendingAt, registered, type ReviewContext } from './context.js';
import { decidedView, rejectionView } from './decision-views.js';

interface Asked {
  readonly asker: Asker;
  readonly server: ServerRef;
  /** `id` is a release's. */
  readonly params: { readonly slug: string; readonly id?: string };
  readonly query: {
    readonly at?: Moment | undefined;
    readonly cursor?: [number, number] | undefined;
  };
}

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

/** What a release changes, against what is approved now or was until the release was. */
async function ofRelease(
  context: ReviewContext,
  asker: Asker,
  serverId: string,
  id: string,
  shown: Moment | undefined,
) {
  const { sql } = context;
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

async function ofServer(
  context: ReviewContext,
  asker: Asker,
  id: string,
  shown: Moment | undefined,
) {
  const { sql } = context;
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
export async function readReview(
  context: ReviewContext,
  { asker, server: { id }, params, query: { at, cursor } }: Asked,
) {
  const { sql } = context;
  const release = params.id;
  const shown = cursor ? { revision: cursor[0] } : at;
  const { server, revision, capabilities, pending, own } = await (release
    ? ofRelease(context, asker, id, release, shown)
    : ofServer(context, asker, id, shown));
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
