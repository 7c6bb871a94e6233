import { capabilityKey } from '../capability/capability.js';
import type { Gateway, Selection } from '../gateway/gateway.js';
import { audienceFor } from '../gateway/use.js';
import type { Capability } from '../server/capability-state.js';
import type { Server } from '../server/server.js';
import { unavailable, type ServiceState } from '../server/serving.js';

/** Those of a server's capabilities that `gateway` selects and may serve. */
export function servedBy(
  gateway: Gateway,
  selection: Selection,
  server: Server & ServiceState,
  capabilities: readonly Capability[],
): Capability[] {
  const named = selection.capabilities && new Set(selection.capabilities.map(capabilityKey));
  const audience = audienceFor(gateway, server);
  return capabilities
    .filter((capability) => named?.has(capabilityKey(capability)) ?? true)
    .filter((capability) => !unavailable(server, capability, audience));
}
