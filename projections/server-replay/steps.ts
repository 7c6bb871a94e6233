import { capabilityKey } from '../../domain/capability/capability.js';
import { streamId, type Recorded } from '../../domain/events.js';
import {
  capabilitiesTouched,
  evolveCapability,
  type Capability,
} from '../../domain/server/capability-state.js';
import type { ServerEvent } from '../../domain/server/events.js';
import { evolveServer, type Server } from '../../domain/server/server.js';
import { parseState } from '../rows.js';
import { capabilityText, parseServer, rowKey } from './tables.js';

/** What one event did to a capability. `key` and `state` are those of its row. */
export interface CapabilityStep {
  readonly key: string;
  readonly state: string;
  readonly before: Capability | undefined;
  readonly after: Capability;
}

/** What one event did to a server. */
export interface ServerStep {
  readonly event: Recorded<ServerEvent>;
  readonly before: Server | undefined;
  /** After the event, or as it last was if the event deletes it. */
  readonly server: Server;
  readonly deleted: boolean;
  readonly capabilities: readonly CapabilityStep[];
}

/** The rows that a batch starts from. `id` is the server's. */
export interface Stored {
  readonly servers: readonly { id: string; state: string }[];
  readonly capabilities: readonly { id: string; key: string; state: string }[];
}

interface Working {
  server: Server | undefined;
  capabilities: Map<string, Pick<CapabilityStep, 'key' | 'after'>>;
}

function workingBySlug(stored: Stored) {
  const byId = new Map<string, Working['capabilities']>(
    stored.servers.map(({ id }) => [id, new Map()]),
  );
  for (const row of stored.capabilities) {
    const after = parseState<Capability>(row);
    byId.get(row.id)?.set(capabilityKey(after), { key: row.key, after });
  }
  return new Map<string, Working>(
    stored.servers
      .map(parseServer)
      .map((server) => [server.slug, { server, capabilities: byId.get(server.id) ?? new Map() }]),
  );
}

function step(working: Working, event: Recorded<ServerEvent>): ServerStep {
  const before = working.server;
  working.server = evolveServer(before, event);
  const server = working.server ?? before;
  if (server === undefined) throw new Error(`${event.type} in ${event.stream} has no server.`);
  if (working.server === undefined) working.capabilities = new Map();
  const touched = capabilitiesTouched(event);
  const capabilities: CapabilityStep[] = [];
  for (const longKey of touched === 'all' ? working.capabilities.keys() : touched) {
    const known = working.capabilities.get(longKey);
    const after = evolveCapability(known?.after, event);
    if (after === undefined || after === known?.after) continue;
    const key = known?.key ?? rowKey(longKey);
    const taken = { key, state: capabilityText(after), before: known?.after, after };
    working.capabilities.set(longKey, taken);
    capabilities.push(taken);
  }
  return { event, before, server, deleted: event.type === 'ServerDeleted', capabilities };
}

/** Folds `events` with the domain's own rules. */
export function stepsFrom(stored: Stored, events: readonly Recorded<ServerEvent>[]) {
  const bySlug = workingBySlug(stored);
  return events.map((event) => {
    const slug = streamId(event.stream);
    const working = bySlug.get(slug) ?? { server: undefined, capabilities: new Map() };
    bySlug.set(slug, working);
    return step(working, event);
  });
}

/** The last step of each server. */
export const latestSteps = (steps: readonly ServerStep[]) => [
  ...new Map(steps.map((each) => [each.server.id, each])).values(),
];

const QUIET = new Set(['RefreshCompleted', 'RefreshFailed', 'EditsAccepted', 'AcceptanceUndone']);

/** Whether a step leaves what is listed, decided and served as it was. */
export const isQuiet = ({ event }: ServerStep) => QUIET.has(event.type);
