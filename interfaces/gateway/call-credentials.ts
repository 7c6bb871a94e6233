import type { IdentityTokens } from '../../application/identity/identity-tokens.js';
import type { Target } from '../../application/ports/upstream.js';
import type { Identity } from '../../domain/identity/claims.js';
import { IDENTITY_HEADER } from '../../domain/server/header-rules.js';
import type { Server } from '../../domain/server/server.js';
import { refusal, type RpcError } from './errors.js';

const NO_KEY = refusal(200, 'identity_unavailable', 'The gateway cannot sign an identity token.');

/**
 * The credentials that one call carries beside the server's static header, or why it cannot be
 * made. Nothing that the caller presented is ever among them.
 */
export function callCredentials(
  tokens: IdentityTokens,
  server: Server,
  target: Target,
  identity: Identity,
): { readonly headers: Record<string, string> } | RpcError {
  if (!server.sendIdentityToken) return { headers: {} };
  const token = tokens.sign(identity);
  if (token === undefined) return NO_KEY;
  const isTaken = 'authorization' in target.headers;
  return { headers: isTaken ? { [IDENTITY_HEADER]: token } : { authorization: `Bearer ${token}` } };
}
