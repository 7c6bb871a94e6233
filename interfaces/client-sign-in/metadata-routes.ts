import type { FastifyInstance } from 'fastify';
import { AUTH_METHODS, GRANT_TYPES } from '../../domain/client-sign-in/client.js';
import { isSlugLike, RESOURCE_METADATA_PATH, SCOPE } from '../../domain/client-sign-in/resource.js';
import { notFound } from '../../domain/refusal.js';

/** Lets pages of any site call the routes of `app` at `paths`. None of them reads a cookie. */
export function allowAnyOrigin(app: FastifyInstance, paths: readonly string[]) {
  app.addHook('onRequest', async (_, reply) => {
    reply.headers({ 'access-control-allow-origin': '*', 'x-content-type-options': 'nosniff' });
  });
  for (const path of paths) {
    app.options(path, (_, reply) =>
      reply
        .status(204)
        .header('access-control-allow-headers', 'authorization, content-type, mcp-protocol-version')
        .send(),
    );
  }
}

export const ENDPOINTS = {
  authorize: '/oauth/authorize',
  token: '/oauth/token',
  register: '/oauth/register',
  revoke: '/oauth/revoke',
} as const;

const RESOURCE_PATH = `${RESOURCE_METADATA_PATH}/mcp/:slug`;
const SERVER_PATH = '/.well-known/oauth-authorization-server';

/** RFC 9728 and RFC 8414. Every slug gets an answer, so that none is shown to exist. */
export function metadataRoutes(app: FastifyInstance, appUrl: string) {
  allowAnyOrigin(app, [RESOURCE_PATH, SERVER_PATH]);

  app.get<{ Params: { slug: string } }>(RESOURCE_PATH, ({ params: { slug } }) => {
    if (!isSlugLike(slug)) throw notFound('gateway');
    return {
      resource: `${appUrl}/mcp/${slug}`,
      authorization_servers: [appUrl],
      scopes_supported: [SCOPE],
      bearer_methods_supported: ['header'],
    };
  });

  app.get(SERVER_PATH, () => ({
    issuer: appUrl,
    authorization_endpoint: appUrl + ENDPOINTS.authorize,
    token_endpoint: appUrl + ENDPOINTS.token,
    registration_endpoint: appUrl + ENDPOINTS.register,
    revocation_endpoint: appUrl + ENDPOINTS.revoke,
    scopes_supported: [SCOPE],
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    authorization_response_iss_parameter_supported: true,
    client_id_metadata_document_supported: true,
  }));
}
