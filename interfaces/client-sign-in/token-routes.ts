import { unescape } from 'node:querystring';
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Clients } from '../../application/client-sign-in/clients.js';
import type { Grants, TokenRequest } from '../../application/client-sign-in/grants.js';
import { GRANT_TYPES, MAX_METADATA_BYTES } from '../../domain/client-sign-in/client.js';
import { oauthError, optional, required } from '../../domain/client-sign-in/oauth-error.js';
import { SCOPE } from '../../domain/client-sign-in/resource.js';
import { Refusal } from '../../domain/refusal.js';
import { STATUS } from '../api/problems.js';
import { acceptForms, formOf } from '../pages/forms.js';
import { allowAnyOrigin, ENDPOINTS } from './metadata-routes.js';

/** RFC 6749, section 5.2. `malformed` is the answer to a body that could not be read. */
const oauthErrors =
  (malformed: Refusal) =>
  (error: FastifyError | Refusal, request: FastifyRequest, reply: FastifyReply) => {
    const status = error instanceof Refusal ? STATUS[error.kind] : (error.statusCode ?? 500);
    if (status >= 500) {
      request.log.error({ err: error }, 'A request failed');
      // Never `invalid_grant`, on which a client would throw away tokens that are still good.
      const refusal = error instanceof Refusal ? error : request.server.storageRefusal(error);
      const error_description = refusal?.message ?? 'Something failed here. Try again in a moment.';
      return reply.status(503).send({ error: 'temporarily_unavailable', error_description });
    }
    const { kind, code, message, details } = error instanceof Refusal ? error : malformed;
    reply.status(STATUS[kind]);
    if (details.retryAfterSeconds) reply.header('retry-after', details.retryAfterSeconds);
    if (code === 'invalid_client') {
      reply.status(401).header('www-authenticate', 'Basic realm="mcp-ledger"');
    }
    return reply.send({ error: code, error_description: message.replaceAll('"', "'") });
  };

/** From the Basic header or from the form, whichever way the client registered. */
function clientOf({ headers }: FastifyRequest, form: URLSearchParams) {
  const [, basic] = /^Basic +(\S+)$/i.exec(headers.authorization ?? '') ?? [];
  if (basic === undefined) {
    return { id: required(form, 'client_id'), secret: optional(form, 'client_secret') };
  }
  const [id = '', secret] = Buffer.from(basic, 'base64').toString().split(':').map(unescape);
  if ((optional(form, 'client_id') ?? id) === id) return { id, secret };
  throw oauthError('invalid_request', 'The header and the form name different clients.');
}

function formRoutes(app: FastifyInstance, clients: Clients, grants: Grants) {
  acceptForms(app);
  const expected = 'Send a short form, as application/x-www-form-urlencoded.';
  app.setErrorHandler(oauthErrors(oauthError('invalid_request', expected)));

  async function authenticated(request: FastifyRequest): Promise<TokenRequest> {
    const form = formOf(request);
    const { id, secret } = clientOf(request, form);
    await clients.authenticate(id, secret);
    return { clientId: id, form, requestId: request.id };
  }

  app.post(ENDPOINTS.token, async (request) => {
    const type = required(formOf(request), 'grant_type');
    if (type === 'authorization_code') return grants.exchange(await authenticated(request));
    if (type === 'refresh_token') return grants.refresh(await authenticated(request));
    throw oauthError('unsupported_grant_type', `Use ${GRANT_TYPES.join(' or ')}.`);
  });

  app.post(ENDPOINTS.revoke, async (request, reply) => {
    await grants.revoke(await authenticated(request));
    return reply.send();
  });
}

function registrationRoute(app: FastifyInstance, clients: Clients) {
  const expected = `Send a JSON object of at most ${MAX_METADATA_BYTES} bytes.`;
  app.setErrorHandler(oauthErrors(oauthError('invalid_client_metadata', expected)));

  app.post(ENDPOINTS.register, { bodyLimit: MAX_METADATA_BYTES }, async (request, reply) => {
    const { client, authMethod, secret } = await clients.register(request.body);
    return reply.status(201).send({
      client_id: client.id,
      client_id_issued_at: Math.floor(Date.now() / 1000),
      ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
      client_name: client.name,
      redirect_uris: client.redirectUris,
      token_endpoint_auth_method: authMethod,
      grant_types: GRANT_TYPES,
      response_types: ['code'],
      scope: SCOPE,
    });
  });
}

/** The endpoints that clients call themselves, with no browser and no cookie. */
export async function tokenRoutes(site: FastifyInstance, clients: Clients, grants: Grants) {
  await site.register(async (app) => {
    allowAnyOrigin(app, [ENDPOINTS.token, ENDPOINTS.register, ENDPOINTS.revoke]);
    app.addHook('onRequest', async (_, reply) => void reply.header('cache-control', 'no-store'));
    await app.register(async (scope) => formRoutes(scope, clients, grants));
    await app.register(async (scope) => registrationRoute(scope, clients));
  });
}
