import type { IdentityTokens } from '../../application/identity/identity-tokens.js';
import type { Identity } from '../../domain/identity/claims.js';
import { identityHeader } from '../../domain/server/call-headers.js';
import { IDENTITY_HEADER } from '../../domain/server/header-rules.js';
import type { Server } from '../../domain/server/server.js';
import { refusal, type RpcError } from './errors.js';

const NO_KEY = refusal(200, 'identity_unavailable', 'The gateway cannot sign an identity token.');

/** The header that tells a server who is calling, if it wants one, or why it cannot be made. */
export function identityHeaders(
  tokens: IdentityTokens,
  server: Server,
  identity: Identity,
): { readonly headers: Record<string, string> } | RpcError {
  if (!server.sendIdentityToken) return { headers: {} };
  const token = tokens.sign(identity);
  if (token === undefined) return NO_KEY;
  const isTaken = identityHeader(server.auth) === IDENTITY_HEADER;
  return { headers: isTaken ? { [IDENTITY_HEADER]: token } : { authorization: `Bearer ${token}` } };
}
