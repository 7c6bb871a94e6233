import type { FastifyInstance } from 'fastify';
import type { IdentityTokens } from '../../application/identity/identity-tokens.js';
import type { Endpoint } from './endpoint.js';

/** Far less than the day for which a key is published before it signs. */
const JWKS_MAX_AGE_SECONDS = 300;

export function gatewayRoutes(app: FastifyInstance, endpoint: Endpoint, tokens: IdentityTokens) {
  app.all<{ Params: { slug: string } }>('/mcp/:slug', {
    childLoggerFactory: (logger) => logger,
    // Taken over before Fastify reads the body, which must stay text and wait for the key check.
    onRequest(request, reply, done) {
      reply.hijack();
      endpoint.handle(request.raw, reply.raw, request.params.slug);
      done();
    },
    handler() {},
  });

  app.get('/.well-known/jwks.json', (_, reply) =>
    reply.header('cache-control', `public, max-age=${JWKS_MAX_AGE_SECONDS}`).send(tokens.jwks()),
  );
}
