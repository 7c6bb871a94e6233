import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import {
  jsonSchemaTransform,
  jsonSchemaTransformObject,
  serializerCompiler,
} from 'fastify-type-provider-zod';
import { z } from 'zod';
import { PROOF } from '../../domain/sign-in/session.js';
import { createApi, type Api, type ApiContext } from './api.js';
import { validate } from './problems.js';

export const API_PREFIX = '/api/v1';

/** Set on an answer whose change is stored but may not show in reads yet. */
export const LAG_HEADER = 'mcp-ledger-reads-may-lag';

function acceptJson(api: FastifyInstance) {
  const parse = api.getDefaultJsonParser('error', 'error');
  api.removeAllContentTypeParsers();
  api.addContentTypeParser<Buffer>('application/json', { parseAs: 'buffer' }, (req, body, done) => {
    if (body.length === 0) done(null, undefined);
    else if (req.routeOptions.config.hasRawBody) done(null, body);
    else void parse(req, body.toString(), done);
  });
  api.setValidatorCompiler<z.ZodType>(
    ({ schema, httpPart = 'body' }) =>
      (input) =>
        Buffer.isBuffer(input) ? { value: input } : validate(schema, httpPart, input),
  );
  api.setSerializerCompiler(serializerCompiler);
}

/** Where a route has no schema for a query or a body, Fastify would let anything through. */
function refuseUndeclared(api: FastifyInstance) {
  const nothing = z.strictObject({});
  api.addHook('preValidation', async ({ routeOptions: { schema }, query, body }) => {
    // The proof belongs to the session, and no route's query has it.
    delete (query as Record<string, unknown>)[PROOF.name];
    const given = { querystring: query, body };
    for (const part of ['querystring', 'body'] as const) {
      const error = schema?.[part] ? undefined : validate(nothing, part, given[part]).error;
      if (error) throw error;
    }
  });
}

function report(api: FastifyInstance) {
  api.addHook('onRequest', async (request, reply) => {
    reply.headers({
      'x-request-id': request.id,
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    });
  });
  api.addHook('onSend', async (request, reply) => {
    if (request.asker?.lagging) reply.header(LAG_HEADER, 'true');
  });
  api.addHook('onResponse', async ({ log, method, routeOptions, asker }, reply) => {
    // The route's pattern, since a path or a query could hold anything.
    const { statusCode: status, elapsedTime } = reply;
    const ms = Math.round(elapsedTime);
    log.info({ method, route: routeOptions.url, status, ms, actor: asker?.actor }, 'Answered');
  });
}

/** Serves `routes` under `API_PREFIX`, with the OpenAPI document made from their schemas. */
export async function mountApi(
  app: FastifyInstance,
  context: ApiContext & { version: string },
  routes: (api: Api) => void,
) {
  const scope = async (api: FastifyInstance) => {
    api.decorateRequest('asker').decorateRequest('found');
    acceptJson(api);
    refuseUndeclared(api);
    report(api);
    await api.register(swagger, {
      openapi: {
        openapi: '3.1.0',
        info: { title: 'mcp-ledger', version: context.version },
        servers: [{ url: API_PREFIX }],
        components: { securitySchemes: { managementToken: { type: 'http', scheme: 'bearer' } } },
        security: [{ managementToken: [] }],
      },
      transform: jsonSchemaTransform,
      transformObject: jsonSchemaTransformObject,
    });
    const tagged = createApi(api, context);
    tagged('Meta').public('GET', '/openapi.json', {
      summary: 'This document',
      response: { 200: z.unknown() },
      handler: () => api.swagger(),
    });
    routes(tagged);
  };
  await app.register(scope, { prefix: API_PREFIX });
}
