import {
  isReviewedByTeam,
  permissionToApprove,
  policyOf,
  requireOnServer,
  type TeamPermission,
} from '../../domain/access/permissions.js';
import { conflict } from '../../domain/refusal.js';
import { decideForTeam } from '../../domain/review/team-review.js';
import * as changes from '../../domain/server/changes.js';
import type { Reviewed, ServerEvent } from '../../domain/server/events.js';
import * as decide from '../../domain/server/publishing.js';
import {
  registration,
  servers,
  type Registered,
  type ServerRef,
} from '../../domain/server/server.js';
import { requireMeant, type Named } from '../../domain/subject.js';
import type { Command, ExecuteOptions } from '../command.js';
import type { Services } from '../services.js';
import { useCase, type Asked, type Authorise } from '../use-case.js';

/** A server as its stream has it, which can be ahead of the read models. */
export interface LoadedServer extends Registered {
  readonly revision: number;
}

export async function loadServer({ commands }: Services, ref: ServerRef): Promise<LoadedServer> {
  const { state, revision } = await commands.load(servers, ref.slug);
  return { ...registration(state, ref), revision };
}

/** Decides on one registration, and never on a later one that has taken its slug. */
export async function decideOnServer(
  { commands }: Services,
  command: Command,
  ref: ServerRef,
  decide: (state: Registered) => ServerEvent[],
  options?: ExecuteOptions,
) {
  const decideOnIt = (state: typeof servers.initial) => decide(registration(state, ref));
  const executed = await commands.execute(command, servers, ref.slug, decideOnIt, options);
  const { state, revision, before, events } = executed;
  const after: LoadedServer = { ...registration(state, ref), revision };
  return { after, before: registration(before, ref), events };
}

/** Finds the server in its own stream, so no state of the read models can get in a command's way. */
export const onServer =
  (needed: TeamPermission | typeof permissionToApprove): Authorise<Named, LoadedServer> =>
  async ({ commands }, asker, named) => {
    const { state, revision } = await commands.load(servers, named.slug);
    const permission =
      typeof needed === 'string'
        ? needed
        : state.server
          ? needed(asker.access, state.server)
          : 'read';
    const server = requireMeant(named, requireOnServer(asker, state.server, permission));
    return { ...registration(state, server), revision };
  };

/** Authorises an approval of changes: the platform's or, of a private server, its team's own. */
export const asApprover = onServer(permissionToApprove);

/** Makes a decision in the capacity in which `asApprover` has authorised the asker. */
export const decideAsApprover = (
  { services, asker, server }: Asked & Registered,
  decision: (state: Registered) => ServerEvent[],
) =>
  decideOnServer(services, asker, server, (state) =>
    isReviewedByTeam(asker.access, server) ? decideForTeam(state, decision) : decision(state),
  );

/** A use case that is one decision on a server. It gives the server as the decision left it. */
const serverDecision = <Input extends unknown[]>(
  permission: TeamPermission,
  decision: (state: Registered, ...input: Input) => ServerEvent[],
) =>
  useCase(onServer(permission), async ({ services, asker, server }, ...input: Input) => {
    const decideWithInput = (state: Registered) => decision(state, ...input);
    return (await decideOnServer(services, asker, server, decideWithInput)).after;
  });

export const rejectServer = serverDecision('review_servers', decide.reject);
export const withdrawServer = serverDecision('publish_servers', decide.withdraw);
export const approveChanges = useCase(
  asApprover,
  async (asked, reviewed: readonly Reviewed[]) =>
    (await decideAsApprover(asked, (state) => changes.approveChanges(state, reviewed))).after,
);
export const rejectChanges = serverDecision('approve_changes', changes.rejectChanges);
export const overrideRejections = serverDecision('approve_changes', changes.overrideRejections);

/** Replicas of the first release would halt at an approval that leaves something out. */
async function decideOnWhole(
  { services, asker, server }: Asked & Registered,
  decision: (state: Registered) => ServerEvent[],
) {
  const isUpgrading = await services.isBesideFirstRelease();
  const { after } = await decideOnServer(services, asker, server, (state) => {
    const events = decision(state);
    const leavesOut = events.some(({ type, data }) => type === 'ServerApproved' && data.leftOut);
    if (!isUpgrading || !leavesOut) return events;
    throw conflict(
      'upgrade_under_way',
      'Its rejected changes can be left out only once the upgrade of mcp-ledger is finished.',
    );
  });
  return after;
}

export const approveServer = useCase(onServer('review_servers'), (asked, digest: string) =>
  decideOnWhole(asked, (state) => decide.approve(state, digest)),
);

export const publishServer = useCase(onServer('publish_servers'), (asked, digest?: string) => {
  const policy = policyOf(asked.asker.access, asked.server.team);
  return decideOnWhole(asked, (state) => decide.publish(state, policy, digest));
});
