import type { PublishingPolicy } from '../access/platform.js';
import { capabilityKey, INSTRUCTIONS } from '../capability/capability.js';
import { differing, same } from '../changes.js';
import { signsEveryoneOut, widening } from '../oauth/edits.js';
import { needsConnection } from '../oauth/terms.js';
import { conflict, invalid, slugTaken } from '../refusal.js';
import { approvedMove } from '../release/coverage.js';
import { allowedIn, needsReview, NOTHING_ALLOWED } from './allowances.js';
import { inheritBlocks } from './block-decisions.js';
import { refuseClashes } from './clashes.js';
import type { ReviewReason, ServerEvent } from './events.js';
import { readsOtherwise, type Registered, type Server, type ServerState } from './server.js';
import {
  placeKey,
  secretIdOf,
  secretPlaces,
  type Effect,
  type ServerAuth,
  type ServerSettings,
} from './settings.js';
import type { BlockOfUrl } from './url-blocks.js';

export function requireFreeSlug({ server }: ServerState, slug: string) {
  if (server) throw slugTaken(slug);
}

export function register(
  state: ServerState,
  data: { serverId: string; slug: string; team: string; settings: ServerSettings },
  blocksOfUrl: readonly BlockOfUrl[] = [],
): ServerEvent[] {
  requireFreeSlug(state, data.slug);
  refuseClashes(data.settings);
  // Allowances that are off are left out, so that every release can read the event.
  const allowed = new Set<string>(allowedIn(data.settings));
  const entries = Object.entries(data.settings).filter(
    ([name]) => allowed.has(name) || !(name in NOTHING_ALLOWED),
  );
  const settings = Object.fromEntries(entries) as ServerSettings;
  return [
    { type: 'ServerRegistered', data: { ...data, settings } },
    ...inheritBlocks(data, blocksOfUrl),
  ];
}

function reviewReason(
  server: Server,
  changes: Partial<ServerSettings>,
  policy: PublishingPolicy,
  isMoveApproved: boolean,
): ReviewReason | undefined {
  if (server.status !== 'published' || policy !== 'approval_required') return undefined;
  if (changes.url !== undefined && !isMoveApproved) return 'url_changed';
  const widened = widening(server, { ...server, ...changes });
  return widened ?? (needsReview(changes) ? 'allowances_changed' : undefined);
}

/** A stored value was entered for one origin, and goes to no other. */
export function refuseValueAtNewOrigin(server: Server, url: string) {
  if (new URL(url).origin === new URL(server.url).origin) return;
  const message =
    'the URL has another origin, so enter the header value again or remove the header';
  throw invalid('auth.value', message, 'header_value_required');
}

/** Refuses an edit whose discovery or kept secret was for settings that have changed since. */
export function requireAsPrepared(
  server: Server,
  known: Server,
  { url, auth }: Partial<ServerSettings>,
  newSecretId: string,
) {
  // Of several values, some may have been kept in a new secret.
  const hasSeveral = [auth, known.auth].some((each) => each?.mode === 'header' && each.more);
  const keepsSecret = auth && (hasSeveral || (secretIdOf(auth) ?? newSecretId) !== newSecretId);
  const isOAuth = (auth ?? server.auth).mode === 'oauth' && (url ?? auth) !== undefined;
  if (!keepsSecret && !isOAuth) return;
  if (server.url === known.url && same(server.auth, known.auth)) return;
  throw conflict('busy', "Somebody else changed the server's URL or authentication. Try again.");
}

export function changeSettings(
  state: Registered,
  wanted: Partial<ServerSettings>,
  policy: PublishingPolicy,
  { now, blocksOfUrl }: { now: number; blocksOfUrl: readonly BlockOfUrl[] },
): ServerEvent[] {
  const { server, capabilities } = state;
  const changes = differing<ServerSettings>(server, wanted);
  if (Object.keys(changes).length === 0) return [];
  const after = { ...server, ...changes };
  if (after.auth.mode === 'header' && after.auth.secretId === secretIdOf(server.auth)) {
    refuseValueAtNewOrigin(server, after.url);
  }
  refuseClashes(after);
  const move = changes.url === undefined ? undefined : approvedMove(state, changes.url, now);
  const reason = reviewReason(server, changes, policy, move !== undefined);
  const events = [
    ...inheritBlocks(server, changes.url === undefined ? [] : blocksOfUrl),
    ...(move ?? []),
  ];
  // Review comes first, so that no revision shows the new settings as published.
  if (reason) events.push({ type: 'ServerReturnedToReview', data: { reason } });
  if (signsEveryoneOut(server, after)) events.push({ type: 'EveryoneSignedOut', data: {} });
  if (changes.instructions === false && capabilities.has(capabilityKey(INSTRUCTIONS))) {
    events.push({ type: 'CapabilityGone', data: INSTRUCTIONS });
  }
  return [...events, { type: 'SettingsChanged', data: changes }];
}

/** An only secret that gets another name is still that secret. */
function erasesSecret(before: ServerAuth, after: ServerAuth) {
  const keysOf = (auth: ServerAuth) =>
    auth.mode === 'header' ? secretPlaces(auth).map(placeKey) : [];
  const [had, has] = [keysOf(before), keysOf(after)];
  return !(had.length === 1 && has.length === 1) && had.some((key) => !has.includes(key));
}

/** Tells the side effects from the events of `changeSettings`, so a preview cannot disagree. */
export function effectsOf(server: Server, events: readonly ServerEvent[]): Effect[] {
  const changes = events.find((event) => event.type === 'SettingsChanged')?.data ?? {};
  const after = { ...server, ...changes };
  const { enabled, auth } = after;
  const signsOut = events.some(({ type }) => type === 'EveryoneSignedOut');
  // An OAuth server that has no reader is read when somebody authorizes it.
  const hasCredentials = auth.mode !== 'oauth' || (server.reader !== undefined && !signsOut);
  const wasLeftUnread = !server.readAt || (server.credentialsUntried === true && hasCredentials);
  const unread =
    changes.url !== undefined ||
    (readsOtherwise(server, changes) && hasCredentials) ||
    (changes.enabled === true && wasLeftUnread);
  const applies: Record<Effect, boolean> = {
    reads_again: unread && enabled,
    clears_checks: changes.url !== undefined,
    returns_to_review: events.some(({ type }) => type === 'ServerReturnedToReview'),
    stops_service: changes.enabled === false,
    removes_header: erasesSecret(server.auth, auth),
    signs_everyone_out: signsOut && needsConnection(after),
    ends_connections: signsOut && !needsConnection(after),
  };
  return (Object.keys(applies) as Effect[]).filter((effect) => applies[effect]);
}

export const remove = (_: Registered): ServerEvent[] => [{ type: 'ServerDeleted', data: {} }];

export function requireEnabled(server: Server) {
  if (!server.enabled) {
    throw conflict('server_disabled', `The server "${server.slug}" is disabled. Enable it first.`);
  }
}
