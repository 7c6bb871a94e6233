import type { Identity } from '../../domain/identity/claims.js';
import { IDENTITY_HEADER, identityHeader } from '../../domain/server/header-rules.js';
import type { IdentityTokens } from '../identity/identity-tokens.js';
import type { Admitted } from './admission.js';
import type { Named, Resolved } from './resolve.js';

/** As much of a call as says who calls what. */
export interface Calling {
  readonly request: Named & { readonly caller: Admitted; readonly session: string | undefined };
  readonly resolved: Resolved;
}

/** Who is calling, and in which header the server is told. */
export type Caller = Identity & { readonly header: string };

/** Gives nothing for a server that does not want to know. */
export function identityOf({ request, resolved }: Calling): Caller | undefined {
  const { sendIdentityToken, url: audience, auth } = resolved.served.server;
  if (!sendIdentityToken) return undefined;
  const { caller, kind, name } = request;
  const { principal, gateway } = caller;
  return { principal, audience, gateway: gateway.slug, kind, name, header: identityHeader(auth) };
}

/** The header with a fresh identity token, if one is wanted. Gives nothing if no key can sign. */
export function identityHeaders(
  tokens: IdentityTokens,
  caller: Caller | undefined,
): Record<string, string> | undefined {
  if (caller === undefined) return {};
  const token = tokens.sign(caller);
  if (token === undefined) return undefined;
  return caller.header === IDENTITY_HEADER
    ? { [IDENTITY_HEADER]: token }
    : { authorization: `Bearer ${token}` };
}
