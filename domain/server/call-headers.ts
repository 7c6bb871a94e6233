import { IDENTITY_HEADER, PROVIDER_HEADER, PROVIDER_TOKEN_HEADER } from './header-rules.js';
import type { ServerAuth, ServerSettings } from './settings.js';

/** The identity token is the bearer token, unless another credential has that place. */
export const identityHeader = (auth: ServerAuth) =>
  auth.mode === 'oauth' || (auth.mode === 'header' && auth.name.toLowerCase() === 'authorization')
    ? IDENTITY_HEADER
    : 'Authorization';

/** The credentials that each call to a server carries, in words. */
export function callHeaders({ auth, userAuthorization, sendIdentityToken }: ServerSettings) {
  const headers: { name: string; carries: string }[] = [];
  const add = (name: string, carries: string) => headers.push({ name, carries });
  if (auth.mode === 'oauth') add('Authorization', "The caller's own token");
  if (auth.mode === 'header') add(auth.name, 'The stored value');
  if (sendIdentityToken) add(identityHeader(auth), "The caller's signed identity");
  if (userAuthorization) {
    add(PROVIDER_HEADER, userAuthorization.provider);
    add(PROVIDER_TOKEN_HEADER, "The caller's own token at that provider");
  }
  return headers;
}
