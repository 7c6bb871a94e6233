// With `ownServers: approved`, a team's admins review its private servers for its own gateways.
import type { Capability } from '../server/capability-state.js';
import type { ServerEvent } from '../server/events.js';
import { movedOn } from '../server/publishing.js';
import type { Registered, Server } from '../server/server.js';
import { approvedForTeam } from '../server/serving.js';

export const asTeamSeesIt = (server: Server, capability: Capability): Capability => ({
  ...capability,
  approved: approvedForTeam(server, capability),
});

/** Makes a decision on changes as if the team's approvals were the platform's. They count for it alone. */
export function decideForTeam(state: Registered, decide: (state: Registered) => ServerEvent[]) {
  return decide(forTeam(state)).map((event): ServerEvent =>
    event.type === 'CapabilitiesApproved'
      ? { ...event, data: { ...event.data, forTeam: true } }
      : event,
  );
}

export function forTeam(state: Registered): Registered {
  const { server } = state;
  if (server.status !== 'private') throw movedOn('it is no longer private');
  const capabilities = new Map(
    Array.from(state.capabilities, ([key, each]) => [key, asTeamSeesIt(server, each)]),
  );
  return { ...state, server: { ...server, status: 'published' }, capabilities };
}
