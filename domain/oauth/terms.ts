import { hash } from 'node:crypto';
import { canonical } from '../canonical.js';
import type { Server } from '../server/server.js';
import { secretOwner, type ServerSettings } from '../server/settings.js';
import { chosenProvider, providerSecretOwner, type Providers } from './provider.js';
import {
  sameEndpoints,
  type AuthorizationServer,
  type Client,
  type ProviderRef,
} from './settings.js';

/** How people connect to one server: where they sign in, through which client, and for what. */
export interface Terms {
  readonly serverId: string;
  /** A connection works only under the binding that it was made under. */
  readonly binding: string;
  /** The provider whose token the server requires. Absent for an OAuth server. */
  readonly provider?: string | undefined;
  readonly authorizationServer: AuthorizationServer;
  readonly client: Client;
  readonly secretOwner: string;
  readonly scopes: readonly string[];
  /** The resource indicator, if one is sent. */
  readonly resource?: string | undefined;
}

export const needsConnection = ({ auth, userAuthorization }: ServerSettings) =>
  auth.mode === 'oauth' || Boolean(userAuthorization);

/** The provider that a server depends on, in either way. */
export function providerOf({ auth, userAuthorization }: ServerSettings): ProviderRef | undefined {
  if (auth.mode !== 'oauth') return userAuthorization ?? undefined;
  return auth.client.source === 'provider' ? auth.client : undefined;
}

/** Whom people's tokens come from and go to. When this changes, everyone is signed out. */
export function partiesOf(server: ServerSettings) {
  const { url, auth } = server;
  const providerId = providerOf(server)?.providerId;
  if (auth.mode !== 'oauth') return providerId === undefined ? null : { url, providerId };
  const { issuer, authorizationUrl, tokenUrl } = auth.authorizationServer;
  const clientId = auth.client.source === 'provider' ? undefined : auth.client.clientId;
  return { url, issuer, authorizationUrl, tokenUrl, clientId, providerId };
}

/** A server has no terms if it needs no connection, or if its provider no longer fits it. */
export function termsOf(server: Server, providers: Providers): Terms | undefined {
  const { id: serverId, auth, userAuthorization } = server;
  const ref = providerOf(server);
  const app = ref && chosenProvider(providers, ref);
  const through = app && [app.clientId, app.authorizationUrl, app.tokenUrl];
  const binding = hash('sha256', canonical([partiesOf(server), through]), 'base64url');
  const shared = app && {
    serverId,
    binding,
    client: app,
    secretOwner: providerSecretOwner(app.id),
  };
  if (auth.mode !== 'oauth') {
    const scopes = userAuthorization?.scopes ?? [];
    return shared && { ...shared, provider: app.slug, authorizationServer: app, scopes };
  }
  const { authorizationServer, client, scopes } = auth;
  const asked = { scopes, resource: auth.sendResourceIndicator ? auth.resource : undefined };
  if (client.source !== 'provider') {
    const owner = secretOwner(serverId);
    return { ...asked, serverId, binding, authorizationServer, client, secretOwner: owner };
  }
  if (!shared || !sameEndpoints(app, authorizationServer)) return undefined;
  return { ...asked, ...shared, authorizationServer: trusting(app, authorizationServer) };
}

/** A server's metadata can claim anything, so a provider's secret goes only where its admin said. */
const trusting = (app: AuthorizationServer, discovered: AuthorizationServer) => ({
  ...app,
  issuer: app.issuer ?? discovered.issuer,
  sendsIssuer: app.sendsIssuer || discovered.sendsIssuer,
});

/** Names all that a person is asked to agree to. A consent link lapses when it changes. */
export const consentDigest = ({ binding, scopes, resource }: Terms) =>
  hash('sha256', canonical([binding, scopes, resource]), 'base64url');

export const UNUSABLE_PROVIDER = {
  code: 'settings_problem',
  message: "The server's provider was deleted or has other URLs now. An editor must choose again.",
} as const;
