import type { FastifyRequest } from 'fastify';
import { authenticate, type Access } from '../../domain/access/access.js';
import { CREDENTIAL_PREFIXES } from '../../domain/access/credential.js';
import { Refusal } from '../../domain/refusal.js';

function advice(secret: string | undefined): string {
  if (secret === undefined) return 'Send a management token as "Authorization: Bearer <token>".';
  return secret.startsWith(CREDENTIAL_PREFIXES.key)
    ? 'That is a gateway key, which works only on gateways. Send a management token.'
    : 'That management token is unknown, expired or revoked, or its owner is suspended.';
}

/** The id of the person who sent `request`. */
export function identify(request: FastifyRequest, access: Access): string {
  const secret = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  const credential = secret && authenticate(access, 'token', secret, Date.now());
  if (credential) return credential.holder.id;
  throw new Refusal('unauthenticated', 'unauthenticated', advice(secret));
}
