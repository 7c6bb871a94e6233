import type { PublishingPolicy } from '../access/platform.js';
import { differing } from '../changes.js';
import { conflict, invalid } from '../refusal.js';
import type { ReviewReason, ServerEvent } from './events.js';
import type { Registered, Server, ServerState } from './server.js';
import type { ServerSettings } from './settings.js';

export function register(
  { server }: ServerState,
  data: { serverId: string; slug: string; team: string; settings: ServerSettings },
): ServerEvent[] {
  if (server) throw conflict('slug_taken', `The slug "${data.slug}" is taken. Choose another.`);
  return [{ type: 'ServerRegistered', data }];
}

/** What saving an edit brings about, besides the edit. */
export const EFFECTS = {
  reads_again: 'The capabilities will be read from the server at once.',
  clears_checks: 'The stored health checks will be cleared.',
  returns_to_review: 'The server will leave the catalog until a platform admin approves it again.',
  stops_service: 'Checks and calls will stop, and the server will leave the catalog.',
  removes_header: 'The stored header value will be erased.',
} as const;

export type Effect = keyof typeof EFFECTS;

function reviewReason(
  server: Server,
  changes: Partial<ServerSettings>,
  policy: PublishingPolicy,
): ReviewReason | undefined {
  if (server.status !== 'published' || policy !== 'approval_required') return undefined;
  return changes.url === undefined ? undefined : 'url_changed';
}

/** A stored value was entered for one origin, and goes to no other. */
function refuseHeaderAtNewOrigin(server: Server, { url, auth }: ServerSettings) {
  const keepsValue =
    auth.mode === 'header' &&
    server.auth.mode === 'header' &&
    auth.secretId === server.auth.secretId;
  if (keepsValue && new URL(url).origin !== new URL(server.url).origin) {
    throw invalid(
      'auth.value',
      'the URL has another origin, so enter the header value again or remove the header',
      'header_value_required',
    );
  }
}

export function changeSettings(
  { server }: Registered,
  wanted: Partial<ServerSettings>,
  policy: PublishingPolicy,
): ServerEvent[] {
  const changes = differing<ServerSettings>(server, wanted);
  if (Object.keys(changes).length === 0) return [];
  refuseHeaderAtNewOrigin(server, { ...server, ...changes });
  const changed: ServerEvent = { type: 'SettingsChanged', data: changes };
  const reason = reviewReason(server, changes, policy);
  // Review comes first, so that no revision shows the new settings as published.
  return reason ? [{ type: 'ServerReturnedToReview', data: { reason } }, changed] : [changed];
}

/** Tells the side effects from the events of `changeSettings`, so a preview cannot disagree. */
export function effectsOf(server: Server, events: readonly ServerEvent[]): Effect[] {
  const changes = events.find((event) => event.type === 'SettingsChanged')?.data ?? {};
  const { enabled, auth } = { ...server, ...changes };
  const unread = changes.url !== undefined || (changes.enabled === true && !server.readAt);
  const applies: Record<Effect, boolean> = {
    reads_again: unread && enabled,
    clears_checks: changes.url !== undefined,
    returns_to_review: events.some(({ type }) => type === 'ServerReturnedToReview'),
    stops_service: changes.enabled === false,
    removes_header: server.auth.mode === 'header' && auth.mode !== 'header',
  };
  return (Object.keys(applies) as Effect[]).filter((effect) => applies[effect]);
}

export const remove = (_: Registered): ServerEvent[] => [{ type: 'ServerDeleted', data: {} }];

export function requireEnabled(server: Server) {
  if (!server.enabled) {
    throw conflict('server_disabled', `The server "${server.slug}" is disabled. Enable it first.`);
  }
}
