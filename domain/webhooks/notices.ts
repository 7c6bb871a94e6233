import { hash } from 'node:crypto';
import { capabilityKey, type CapabilityRef } from '../capability/capability.js';
import type { Recorded } from '../events.js';
import { failingSinceOf, type HealthChecked } from '../health/check.js';
import type { Failure } from '../health/failure.js';
import { awaitsApproval, type Capability } from '../server/capability-state.js';
import type { ServerEvent } from '../server/events.js';
import type { Server } from '../server/server.js';
import type { Webhook } from './webhook.js';

/**
 * How long a notice is worth sending. It is shorter than the shortest retention of checks, so that
 * a rebuild gives the same notices without the old ones.
 */
export const NOTICE_LIFE_MS = 7 * 86_400_000;
const MAX_NAMED_IN_NOTICE = 10;
/** A change that undid itself and then stayed away this long is news if it comes back. */
export const SETTLED_AFTER_MS = 24 * 3_600_000;

interface Waiting {
  readonly count: number;
  /** The first `MAX_NAMED_IN_NOTICE` of them. */
  readonly capabilities: readonly (CapabilityRef & { readonly status: 'changed' | 'new' })[];
}

type Condition =
  | ({ readonly type: 'change.waiting' } & Waiting)
  | { readonly type: 'review.requested'; readonly reason: string }
  | { readonly type: 'server.failing'; readonly error?: Failure | undefined }
  | { readonly type: 'server.recovered'; readonly failingSince: string };

/** The start of a condition that people should hear of. */
export type Notice = Condition & {
  /** That of the event which began it, so it is the same after a rebuild and in another store. */
  readonly id: string;
  readonly at: string;
  readonly server: Pick<Server, 'id' | 'slug' | 'name' | 'team'>;
};

/** Which of a server's conditions have been told. The functions below change it in place. */
export interface Watch {
  server: Notice['server'];
  endpoint: number;
  failingSince?: string | undefined;
  /** By a hash of the capability's key: true while it waits, else since when it has not. */
  told: Record<string, string | true>;
  /** What the refresh under way has found so far. */
  untold: Waiting;
}

const NOTHING: Waiting = { count: 0, capabilities: [] };

export const newWatch = ({ id, slug, name, team, endpoint }: Server): Watch => ({
  server: { id, slug, name, team },
  endpoint,
  told: {},
  untold: NOTHING,
});

const notice = ({ server }: Watch, { id, metadata }: Recorded, condition: Condition): Notice => ({
  ...condition,
  id,
  at: metadata.at,
  server,
});

const keyOf = (ref: CapabilityRef) => hash('sha256', capabilityKey(ref)).slice(0, 16);

const hasSettled = (since: string | true, at: string) =>
  since !== true && Date.parse(at) - Date.parse(since) >= SETTLED_AFTER_MS;

function noteChange(watch: Watch, capability: Capability, at: string) {
  const key = keyOf(capability);
  const told = watch.told[key];
  if (!awaitsApproval(capability)) {
    if (told === true) watch.told[key] = at;
    return;
  }
  watch.told[key] = true;
  if (told !== undefined && !hasSettled(told, at)) return;
  const { kind, name, approved } = capability;
  const named = { kind, name, status: approved === undefined ? 'new' : 'changed' } as const;
  watch.untold = {
    count: watch.untold.count + 1,
    capabilities: [...watch.untold.capabilities, named].slice(0, MAX_NAMED_IN_NOTICE),
  };
}

/** One notice for all that a refresh found. */
function tellChanges(watch: Watch, event: Recorded): Notice[] {
  const { untold } = watch;
  if (untold.count === 0) return [];
  const current = Object.entries(watch.told).filter(
    ([, since]) => !hasSettled(since, event.metadata.at),
  );
  Object.assign(watch, { told: Object.fromEntries(current), untold: NOTHING });
  return [notice(watch, event, { type: 'change.waiting', ...untold })];
}

/**
 * The notices that an event of a server gives. `server` and `touched` are as the event left them.
 * A capability is told of once until a reviewer decides on it, however often it changes meanwhile.
 */
export function watchServer(
  watch: Watch,
  event: Recorded<ServerEvent>,
  server: Server,
  touched: readonly Capability[],
): Notice[] {
  const fresh = newWatch(server);
  Object.assign(watch, { server: fresh.server, endpoint: fresh.endpoint });
  if (server.status !== 'published') Object.assign(watch, fresh);
  switch (event.type) {
    case 'CapabilityAdded':
    case 'CapabilityChanged':
    case 'CapabilityGone':
      if (server.status !== 'published') return [];
      for (const capability of touched) noteChange(watch, capability, event.metadata.at);
      return [];
    case 'RefreshCompleted':
      return tellChanges(watch, event);
    case 'CapabilitiesApproved':
    case 'ChangeRejected':
      for (const capability of touched) delete watch.told[keyOf(capability)];
      return [];
    case 'PublicationRequested':
      return [notice(watch, event, { type: 'review.requested', reason: 'publication_requested' })];
    case 'ServerReturnedToReview':
      return [notice(watch, event, { type: 'review.requested', reason: event.data.reason })];
    default:
      return [];
  }
}

/** The notices that a check gives. It also tells the changes of a refresh that a crash cut short. */
export function watchHealth(watch: Watch, event: Recorded<HealthChecked>): Notice[] {
  const { ok, error, endpoint } = event.data;
  const { failingSince } = watch;
  if (endpoint < watch.endpoint) return tellChanges(watch, event);
  watch.failingSince = failingSinceOf(event);
  if (ok === (failingSince === undefined)) return tellChanges(watch, event);
  const condition: Condition = failingSince
    ? { type: 'server.recovered', failingSince }
    : { type: 'server.failing', error };
  return [notice(watch, event, condition)];
}

/** Whether `webhook` is to be sent a notice. */
export function takes(webhook: Webhook, { type, at, server }: Notice): boolean {
  const since = webhook.events[type];
  const isOwn = webhook.team === undefined || webhook.team === server.team;
  return webhook.enabled && isOwn && since !== undefined && since <= at;
}
