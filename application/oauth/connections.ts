import { CONSENT_LIFETIME_MS, type Tokens } from '../../domain/oauth/connection.js';
import { consentDigest, type Terms } from '../../domain/oauth/terms.js';
import { PROVIDER_HEADER, PROVIDER_TOKEN_HEADER } from '../../domain/server/header-rules.js';
import type { AuthorizationServers } from '../ports/authorization-servers.js';
import type { ConnectionStore, ConsentStore } from '../ports/connections.js';
import type { Target } from '../ports/upstream.js';
import { randomSecret } from '../random-secret.js';
import type { PersonalTokens } from './tokens.js';

export const CONSENT_PATH = '/connect';

/** All that acting as a person takes. None of it touches the event store. */
export interface Connections {
  readonly appUrl: string;
  readonly store: ConnectionStore;
  readonly consents: ConsentStore;
  readonly tokens: PersonalTokens;
  readonly authorizationServers: AuthorizationServers;
  /** Takes `secrets` out of a text, however they are escaped in it. */
  readonly redactor: (secrets: readonly string[]) => (text: string) => string;
}

/** With `driftWatch`, the person who follows the link becomes the server's reader. */
export async function consentLink(
  { appUrl, consents }: Connections,
  terms: Terms,
  person: string,
  driftWatch: boolean | null = null,
) {
  const link = randomSecret();
  const expiresAt = Date.now() + CONSENT_LIFETIME_MS;
  const { serverId } = terms;
  await consents.addLink(link, {
    person,
    serverId,
    terms: consentDigest(terms),
    driftWatch,
    expiresAt,
  });
  return { url: `${appUrl}${CONSENT_PATH}/${link}`, expiresAt: new Date(expiresAt).toISOString() };
}

export const secretsIn = ({ accessToken, refreshToken }: Tokens) =>
  refreshToken === undefined ? [accessToken] : [accessToken, refreshToken];

/** `target`, reached with a person's token. */
export function targetAs(target: Target, { provider }: Terms, tokens: Tokens): Target {
  const { accessToken } = tokens;
  const carried: Target['headers'] =
    provider === undefined
      ? { authorization: `Bearer ${accessToken}` }
      : { [PROVIDER_HEADER]: provider, [PROVIDER_TOKEN_HEADER]: accessToken };
  const secrets = [...target.secrets, ...secretsIn(tokens)];
  return { ...target, headers: { ...target.headers, ...carried }, secrets };
}
