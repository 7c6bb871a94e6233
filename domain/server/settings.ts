// The console runs this file, so it takes only types from the schemas, which need zod.
import type { Shape } from '../events.js';
import { NOTHING_ALLOWED } from './allowances.js';
import type { settingsSchema } from './events.js';

export type ServerSettings = Shape<typeof settingsSchema>;
export type ServerAuth = ServerSettings['auth'];

export const SERVER_LIMITS = {
  name: 100,
  description: 2000,
  timeoutSeconds: { min: 1, max: 120 },
  note: 2000,
} as const;

/** A registration that predates a setting gets its default, so defaults must never change. */
export const SERVER_DEFAULTS = {
  description: '',
  timeoutSeconds: 30,
  enabled: true,
  sendIdentityToken: true,
  driftWatch: true,
  auth: { mode: 'none' },
  userAuthorization: null,
  ...NOTHING_ALLOWED,
} as const satisfies Omit<ServerSettings, 'name' | 'url'>;

interface Watchable {
  readonly driftWatch: boolean;
  readonly auth: Pick<ServerAuth, 'mode'>;
  readonly reader?: { readonly driftWatch: boolean } | undefined;
}

/** Whether drift watch is on. For an OAuth server, its reader has to agree too. */
export const hasDriftWatch = ({ driftWatch, auth, reader }: Watchable) =>
  driftWatch && (auth.mode !== 'oauth' || reader?.driftWatch === true);

export const secretOwner = (serverId: string) => `server:${serverId}`;

/** Where a secret goes in a request. It is a header unless `in` says otherwise. */
export interface SecretPlace {
  readonly name: string;
  readonly in?: 'header' | 'query' | undefined;
}

/** All the places of a server in header mode, in the order of their stored values. */
export const secretPlaces = <Place extends SecretPlace>(
  auth: Place & { readonly more?: readonly Place[] | undefined },
): Place[] => [auth, ...(auth.more ?? [])];

export const placeKey = (place: SecretPlace) =>
  place.in === 'query' ? `query ${place.name}` : `header ${place.name.toLowerCase()}`;

/** The values of header mode are stored as one secret, a line each. */
export const SECRET_SEPARATOR = '\n';

/** The header values or client secret that `auth` refers to. */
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

/** What saving an edit brings about, besides the edit. */
export const EFFECTS = {
  reads_again: 'The capabilities will be read from the server at once.',
  clears_checks: 'The stored health checks will be cleared.',
  returns_to_review: 'The server will leave the catalog until a platform admin approves it again.',
  stops_service: 'Checks and calls will stop, and the server will leave the catalog.',
  removes_header: 'The stored value of each secret that is removed will be erased.',
  signs_everyone_out: 'Everyone will be signed out of the server, and will have to sign in again.',
  ends_connections: "People's connections will be deleted, and revoked where that is possible.",
} as const;

export type Effect = keyof typeof EFFECTS;

const OWN_GATEWAYS = {
  as_read: "Its team's own gateways will serve it as changed, at once.",
  approved: "Its team's own gateways will go on serving the definitions that are approved.",
};

export const effectInWords = (effect: Effect, ownServers: keyof typeof OWN_GATEWAYS = 'as_read') =>
  effect === 'returns_to_review'
    ? `${EFFECTS[effect]} ${OWN_GATEWAYS[ownServers]}`
    : EFFECTS[effect];
