import { LRUCache } from 'lru-cache';
import { credentialDigest } from '../../domain/access/credential.js';
import { HOUR_MS } from '../../domain/time.js';
import type { Cipher } from '../ports/secrets.js';

export const ACCESS_TOKEN_PREFIX = 'mla_';
export const ACCESS_TOKEN_MS = HOUR_MS;

const SEALED_FOR = 'access-token';
const MAX_LENGTH = 200;
const MAX_REMEMBERED = 50_000;

export type AccessTokens = ReturnType<typeof createAccessTokens>;

/**
 * An access token is its grant's secret and an expiry, sealed. So it is stored nowhere, it dies
 * with its grant, and the encryption key alone cannot make one.
 */
export function createAccessTokens(cipher: Cipher) {
  const opened = new LRUCache<string, { digest: string; expiresAt: number }>({
    max: MAX_REMEMBERED,
  });
  return {
    issue: (grantSecret: string, expiresAt: number) =>
      ACCESS_TOKEN_PREFIX + cipher.seal(SEALED_FOR, `${grantSecret} ${expiresAt}`),

    /** Gives the grant's digest and the token's expiry, if the token was issued here. */
    read(token: string) {
      const known = opened.get(token);
      if (known || token.length > MAX_LENGTH || !token.startsWith(ACCESS_TOKEN_PREFIX))
        return known;
      const text = cipher.open(SEALED_FOR, token.slice(ACCESS_TOKEN_PREFIX.length));
      if (text === undefined) return undefined;
      const [secret = '', expiresAt] = text.split(' ');
      const found = { digest: credentialDigest(secret), expiresAt: Number(expiresAt) };
      opened.set(token, found);
      return found;
    },
  };
}
