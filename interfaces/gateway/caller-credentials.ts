import {
  ACCESS_TOKEN_PREFIX,
  type AccessTokens,
} from '../../application/client-sign-in/access-tokens.js';
import { authenticate, workingCredential } from '../../domain/access/access.js';
import { isSlugLike, RESOURCE_METADATA_PATH, SCOPE } from '../../domain/client-sign-in/resource.js';
import type { CallerCredentials } from './admission.js';

/** Gateway keys, and the access tokens of clients that have signed their person in. */
export const keysAndTokens = (tokens: AccessTokens, appUrl: string): CallerCredentials => ({
  identify(access, secret, slug, now, isUnderWay) {
    if (!secret.startsWith(ACCESS_TOKEN_PREFIX)) return authenticate(access, 'key', secret, now);
    const token = tokens.read(secret);
    if (token === undefined || (now >= token.expiresAt && !isUnderWay)) return undefined;
    const grant = workingCredential(access, 'client_grant', token.digest, now);
    // By id, so that a slug which is used again inherits no token.
    return grant?.scope && grant.scope.gateway.id === access.gateways.get(slug)?.id
      ? grant
      : undefined;
  },

  challenge: (slug, wasPresented) =>
    [
      'Bearer realm="mcp-ledger"',
      ...(wasPresented ? ['error="invalid_token"'] : []),
      ...(isSlugLike(slug)
        ? [`resource_metadata="${appUrl}${RESOURCE_METADATA_PATH}/mcp/${slug}", scope="${SCOPE}"`]
        : []),
    ].join(', '),
});
