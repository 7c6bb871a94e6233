import { z } from 'zod';
import type { Analyser } from '../../../application/review/analyser.js';
import {
  capabilityKey,
  type CapabilityKind,
  type CapabilityRef,
} from '../../../domain/capability/capability.js';
import { capabilityKind, capabilityName, list } from '../../../domain/fields.js';
import { awaitingDecision } from '../../../domain/review/changes.js';
import { editSchema, findingSchema, risk } from '../../../domain/review/shapes.js';
import type { Capability } from '../../../domain/server/capability-state.js';
import type { Listing, Server } from '../../../domain/server/server.js';
import type { Asker } from '../../../domain/access/access.js';
import { isReviewedByTeam } from '../../../domain/access/permissions.js';
import { asTeamSeesIt } from '../../../domain/review/team-review.js';
import { capabilitiesAt, type Moment } from '../../../projections/history/queries.js';
import type { ApiContext } from '../api.js';
import { cursorOf } from '../paging.js';
import { serverThen } from '../servers/lookups.js';

export interface ReviewContext extends ApiContext {
  readonly analyser: Analyser;
}

export const capabilityFilter = {
  kind: capabilityKind.optional(),
  name: capabilityName.optional(),
};

export const matching =
  (wanted: { kind?: CapabilityKind | undefined; name?: string | undefined }) =>
  ({ kind, name }: CapabilityRef) =>
    (wanted.kind ?? kind) === kind && (wanted.name ?? name) === name;

/**
 * A server at the moment that `field` names, or now, with what then waited for a reviewer. Where its
 * own team reviews it, what counts as approved is what is approved for that team.
 */
export async function pendingAt(
  { sql }: ApiContext,
  { access }: Asker,
  serverId: string,
  field: string,
  at?: Moment,
) {
  const { server, revision } = await serverThen(sql, serverId, field, at);
  const stored = await capabilitiesAt(sql, serverId, revision);
  const isByTeam = isReviewedByTeam(access, server);
  const capabilities = isByTeam ? stored.map((each) => asTeamSeesIt(server, each)) : stored;
  const pending = awaitingDecision(isByTeam ? { status: 'published' } : server, capabilities);
  return { server, revision, capabilities, pending };
}

/** A server with what it lists, in the shape that decisions take. */
export const registered = (server: Server, all: readonly Capability[]): Listing => ({
  server,
  capabilities: new Map(all.flatMap((each) => (each.gone ? [] : [[capabilityKey(each), each]]))),
});

/** The cursor after the first `shown` of `total` items, in a list that `moment` fixes. */
export const cursorAfter = (moment: readonly number[], shown: number, total: number) =>
  shown < total ? cursorOf([...moment, shown]) : null;

export const ref = z.object({ kind: capabilityKind, name: z.string() });

export const analysis = {
  risk,
  edits: list(editSchema),
  findings: list(findingSchema),
  findingCount: z.number().describe('More than `findings` holds, if there are very many.'),
};
