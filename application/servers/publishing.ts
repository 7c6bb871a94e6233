import { policyOf, type TeamPermission } from '../../domain/access/permissions.js';
import type { ServerEvent } from '../../domain/server/events.js';
import * as decide from '../../domain/server/publishing.js';
import type { Registered } from '../../domain/server/server.js';
import { useCase } from '../use-case.js';
import { decideOnServer, onServer } from './server-commands.js';

/** A use case that is one decision on a server. It gives the server as the decision left it. */
const serverDecision = <Input extends unknown[]>(
  permission: TeamPermission,
  decision: (state: Registered, ...input: Input) => ServerEvent[],
) =>
  useCase(onServer(permission), async ({ services, asker, server }, ...input: Input) => {
    const decideWithInput = (state: Registered) => decision(state, ...input);
    return (await decideOnServer(services, asker, server, decideWithInput)).after;
  });

export const approveServer = serverDecision('review_servers', decide.approve);
export const rejectServer = serverDecision('review_servers', decide.reject);
export const withdrawServer = serverDecision('publish_servers', decide.withdraw);
export const approveChanges = serverDecision('approve_changes', decide.approveChanges);
export const rejectChange = serverDecision('approve_changes', decide.rejectChange);

export const publishServer = useCase(
  onServer('publish_servers'),
  async ({ services, asker, server }, digest?: string) => {
    const policy = policyOf(asker.access, server.team);
    const publish = (state: Registered) => decide.publish(state, policy, digest);
    return (await decideOnServer(services, asker, server, publish)).after;
  },
);
