import { z } from 'zod';
import { eventType, factLog } from '../events.js';
import { MINUTE_MS } from '../time.js';
import type { Challenge } from './challenge.js';
import { covers } from './scopes.js';
import type { Terms } from './terms.js';

/** How long a consent link lasts, and then the sign-in that it begins. */
export const CONSENT_LIFETIME_MS = 10 * MINUTE_MS;
const REFRESH_AHEAD_MS = MINUTE_MS;

/** What an authorization server has issued. */
export interface Issued {
  readonly accessToken: string;
  readonly refreshToken?: string | undefined;
  readonly lifetimeMs?: number | undefined;
  /** The granted scopes, which are absent when they are those that were asked for. */
  readonly scopes?: readonly string[] | undefined;
}

/** What is stored, encrypted, of issued tokens. Times are milliseconds since the epoch. */
export interface Tokens extends Pick<Issued, 'accessToken' | 'refreshToken'> {
  readonly expiresAt?: number | undefined;
  readonly refreshAt?: number | undefined;
}

/** One person's consent for one server. */
export interface Connection {
  readonly id: string;
  readonly serverId: string;
  readonly person: string;
  readonly binding: string;
  readonly asked: readonly string[];
  readonly granted: readonly string[];
  readonly connectedAt: string;
  /** How many times the tokens have been refreshed. */
  readonly version: number;
  /** The tokens are absent when they cannot be decrypted. */
  readonly tokens: Tokens | undefined;
}

/** `earlier` are the tokens that a refresh replaces. Their refresh token stays, unless it rotates. */
export function tokensFrom(issued: Issued, now: number, earlier?: Tokens): Tokens {
  const { accessToken, refreshToken = earlier?.refreshToken, lifetimeMs } = issued;
  if (lifetimeMs === undefined) return { accessToken, refreshToken };
  // Otherwise a token that lasts under a minute would be refreshed for every call.
  const ahead = earlier ? Math.min(REFRESH_AHEAD_MS, lifetimeMs / 2) : REFRESH_AHEAD_MS;
  const expiresAt = now + lifetimeMs;
  return { accessToken, refreshToken, expiresAt, refreshAt: expiresAt - ahead };
}

export const isExpired = ({ expiresAt = Infinity }: Tokens, now: number) => now >= expiresAt;

export const isDue = ({ refreshAt = Infinity }: Tokens, now: number) => now >= refreshAt;

export type Usable = Connection & { readonly tokens: Tokens };

/** A provider's token must have all the required scopes. An OAuth server names missing ones. */
export function isUsable(
  connection: Connection | undefined,
  terms: Terms,
  now: number,
): connection is Usable {
  if (connection?.binding !== terms.binding || connection.tokens === undefined) return false;
  if (terms.provider !== undefined && !covers(connection.asked, terms.scopes)) return false;
  return connection.tokens.refreshToken !== undefined || !isExpired(connection.tokens, now);
}

/** Whether consenting again could satisfy a server that wants more scope. */
export const mayStepUp = ({ asked, granted }: Connection, terms: Terms, { scopes }: Challenge) =>
  scopes.length > 0
    ? covers(terms.scopes, scopes) && !covers(granted, scopes)
    : !covers(asked, terms.scopes);

const parties = z.object({
  person: z.string(),
  serverId: z.string(),
  slug: z.string(),
  team: z.string(),
});

const EVENTS = {
  ConnectionMade: eventType(1, parties.extend({ scopes: z.array(z.string()) })),
  ConnectionRevoked: eventType(1, parties),
};

/** `connection-<person id>`. It is for the audit log alone: no decision loads it. */
export const connectionLog = factLog('connection', EVENTS, ({ type, data }) => ({
  action: type === 'ConnectionMade' ? 'connection.create' : 'connection.revoke',
  target: { type: 'server', id: data.serverId, slug: data.slug },
  team: data.team,
  server: data.slug,
}));
