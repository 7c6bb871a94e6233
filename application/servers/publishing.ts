import { policyOf } from '../../domain/access/permissions.js';
import type { Reviewed } from '../../domain/server/events.js';
import * as decide from '../../domain/server/publishing.js';
import { serverDecision } from './server-commands.js';

export const publishServer = serverDecision(
  'publish_servers',
  (state, { access }, digest?: string) =>
    decide.publish(state, policyOf(access, state.server.team), digest),
);

export const approveServer = serverDecision('review_servers', (state, _, digest: string) =>
  decide.approve(state, digest),
);

export const rejectServer = serverDecision('review_servers', (state, _, note: string) =>
  decide.reject(state, note),
);

export const withdrawServer = serverDecision('publish_servers', (state) => decide.withdraw(state));

export const approveChanges = serverDecision('approve_changes', (state, _, reviewed: Reviewed[]) =>
  decide.approveChanges(state, reviewed),
);

export const rejectChange = serverDecision(
  'approve_changes',
  (state, _, reviewed: Reviewed, note: string) => decide.rejectChange(state, reviewed, note),
);
