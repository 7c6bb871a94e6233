import { capabilityKey, type CapabilityRef } from '../capability/capability.js';
import type { Gateway } from '../gateway/gateway.js';
import { audienceFor } from '../gateway/use.js';
import type { Server } from '../server/server.js';
import type { OwnServers } from '../server/serving.js';

/**
 * The gateways that select any of `changed`, and how many. A gateway of the server's own team
 * serves a change at once, unless `ownServers` holds it to approvals like any other.
 */
export function affectedGateways(
  gateways: readonly Gateway[],
  server: Server,
  changed: readonly CapabilityRef[],
  ownServers: OwnServers | undefined,
) {
  const keys = new Set(changed.map(capabilityKey));
  return gateways.flatMap((gateway) => {
    const selection = gateway.servers.find(({ serverId }) => serverId === server.id);
    const named = selection?.capabilities?.filter((ref) => keys.has(capabilityKey(ref)));
    const capabilities = selection ? (named?.length ?? keys.size) : 0;
    const effect =
      audienceFor(gateway, server) === 'team' && ownServers !== 'approved' ? 'served' : 'withheld';
    const { slug, name, team } = gateway;
    return capabilities > 0 ? [{ slug, name, team, effect, capabilities } as const] : [];
  });
}
