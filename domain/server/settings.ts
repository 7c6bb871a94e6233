import type { OAuthAuth, UserAuthorization } from '../oauth/settings.js';

export type ServerAuth =
  | { readonly mode: 'none' }
  /** The value is kept encrypted outside the log. Entering a value again makes a new `secretId`. */
  | { readonly mode: 'header'; readonly name: string; readonly secretId: string }
  | OAuthAuth;

/** All that an editor can change. */
export interface ServerSettings {
  readonly name: string;
  readonly description: string;
  readonly url: string;
  readonly timeoutSeconds: number;
  readonly enabled: boolean;
  readonly sendIdentityToken: boolean;
  readonly driftWatch: boolean;
  readonly auth: ServerAuth;
  readonly userAuthorization: UserAuthorization | null;
}

export const SERVER_LIMITS = {
  name: 100,
  description: 2000,
  timeoutSeconds: { min: 1, max: 120 },
  note: 2000,
} as const;

export const SERVER_DEFAULTS = {
  description: '',
  timeoutSeconds: 30,
  enabled: true,
  sendIdentityToken: true,
  driftWatch: true,
  auth: { mode: 'none' },
  userAuthorization: null,
} as const satisfies Partial<ServerSettings>;

export const secretOwner = (serverId: string) => `server:${serverId}`;

/** The header value or client secret that `auth` refers to. */
export function secretIdOf(auth: ServerAuth): string | undefined {
  if (auth.mode === 'header') return auth.secretId;
  return auth.mode === 'oauth' && 'secretId' in auth.client ? auth.client.secretId : undefined;
}

/** The part of the authentication that a reviewer approves. */
export function reviewedAuth({ auth, userAuthorization }: ServerSettings) {
  if (auth.mode !== 'oauth') return { mode: auth.mode, scopes: [], ...userAuthorization };
  const { issuer, authorizationUrl, tokenUrl } = auth.authorizationServer;
  return { mode: auth.mode, scopes: auth.scopes, issuer, authorizationUrl, tokenUrl };
}
