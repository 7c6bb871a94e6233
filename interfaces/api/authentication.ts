import type { FastifyRequest } from 'fastify';
import { ACCESS_TOKEN_PREFIX } from '../../application/client-sign-in/access-tokens.js';
import type { ReadServices } from '../../application/services.js';
import { authenticate, type Asker } from '../../domain/access/access.js';
import { CREDENTIAL_PREFIXES } from '../../domain/access/credential.js';
import { Refusal } from '../../domain/refusal.js';
import { bearerToken } from '../bearer.js';
import type { Browser } from '../pages/browser.js';

function advice(secret: string | undefined): string {
  if (secret === undefined) {
    return 'Send a management token as "Authorization: Bearer <token>", or sign in at /sign-in.';
  }
  if (secret.startsWith(ACCESS_TOKEN_PREFIX)) {
    return "That is an MCP client's token, which works only on its gateway. Send a management token.";
  }
  return secret.startsWith(CREDENTIAL_PREFIXES.key)
    ? 'That is a gateway key, which works only on gateways. Send a management token.'
    : 'That management token is unknown, expired or revoked, or its owner is suspended.';
}

/** Who sent `request`, as of now. With a bearer token, a cookie counts for nothing. */
export async function identify(
  request: FastifyRequest,
  { services, browser }: { services: ReadServices; browser: Browser },
): Promise<Asker> {
  const { authority } = services;
  const access = await (request.method === 'GET' ? authority.forReading() : authority.confirmed());
  const secret = bearerToken(request.headers.authorization);
  const actor =
    secret === undefined
      ? (await browser.visitor(request, access))?.person
      : authenticate(access, 'token', secret, Date.now())?.holder.id;
  if (actor !== undefined) return { access, actor, requestId: request.id };
  throw new Refusal('unauthenticated', 'unauthenticated', advice(secret));
}
