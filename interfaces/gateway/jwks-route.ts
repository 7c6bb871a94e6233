import type { FastifyInstance } from 'fastify';
import type { IdentityTokens } from '../../application/identity/identity-tokens.js';

/** Keys are cached for far less than the day for which each is published before it signs. */
const JWKS_MAX_AGE_SECONDS = 300;

export function jwksRoute(app: FastifyInstance, tokens: IdentityTokens) {
  app.get('/.well-known/jwks.json', (_, reply) =>
    reply.header('cache-control', `public, max-age=${JWKS_MAX_AGE_SECONDS}`).send(tokens.jwks()),
  );
}
