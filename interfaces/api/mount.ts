import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import {
  jsonSchemaTransform,
  jsonSchemaTransformObject,
  serializerCompiler,
  type ZodTypeProvider,
} from 'fastify-type-provider-zod';
import { z } from 'zod';
import { PROOF } from '../../domain/sign-in/session.js';
import type { Api, ApiContext } from './api.js';
import { identify } from './authentication.js';
import { anyone } from './guards.js';
import { problemSchema, validate } from './problems.js';

export const API_PREFIX = '/api/v1';

/** Set on an answer whose change is stored but may not show in reads yet. */
export const LAG_HEADER = 'mcp-ledger-reads-may-lag';

/** Refuses to start with a route that does not say who may call it, and checks each request. */
function guardRoutes(api: Api, context: ApiContext) {
  api.decorate('apiContext', context).decorateRequest('asker').decorateRequest('namedServer');
  api.addHook('onRoute', (route) => {
    const access = route.config?.access;
    if (access === undefined) throw new Error(`${route.url} does not declare who may call it.`);
    if (route.method !== 'GET' && access !== 'public' && !route.config?.runsUseCase) {
      throw new Error(`${route.url} changes something, and names no use case.`);
    }
    const response = {
      ...(route.schema?.response as object),
      '4xx': problemSchema,
      '5xx': problemSchema,
    };
    route.schema = { ...route.schema, response, ...(access === 'public' && { security: [] }) };
  });
  api.addHook('onRequest', async (request, reply) => {
    reply.headers({
      'x-request-id': request.id,
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    });
    const { access } = request.routeOptions.config;
    if (typeof access === 'function') {
      request.asker = await identify(request, context);
      await access(request);
    }
    // The proof belongs to the session, and no route's query has it.
    delete (request.query as Record<string, unknown>)[PROOF.name];
  });
  // The sender chooses when a body ends, and may have lost a role or a token by then.
  api.addHook('preValidation', async (request) => {
    if (request.asker && request.method !== 'GET') request.asker = await identify(request, context);
  });
}

function acceptJson(api: Api) {
  const parse = api.getDefaultJsonParser('error', 'error');
  api.removeAllContentTypeParsers();
  api.addContentTypeParser<string>('application/json', { parseAs: 'string' }, (req, body, done) => {
    if (body === '') done(null, undefined);
    else void parse(req, body, done);
  });
  api.setValidatorCompiler<z.ZodType>(
    ({ schema, httpPart = 'body' }) =>
      (input) =>
        validate(schema, httpPart, input),
  );
  api.setSerializerCompiler<z.ZodType>((route) =>
    route.httpStatus === '204' ? () => '' : serializerCompiler(route),
  );
  // A route that succeeds answers with the status that it declares.
  api.addHook('preHandler', async ({ routeOptions: { schema } }, reply) => {
    reply.status(Number(Object.keys(schema?.response ?? {})[0]) || 200);
  });
}

/** Where a route has no schema for a query or a body, Fastify would let anything through. */
function refuseUndeclared(api: Api) {
  const nothing = z.strictObject({});
  api.addHook('preValidation', async ({ routeOptions: { schema }, query, body }) => {
    const given = { querystring: query, body };
    for (const part of ['querystring', 'body'] as const) {
      const error = schema?.[part] ? undefined : validate(nothing, part, given[part]).error;
      if (error) throw error;
    }
  });
}

function report(api: Api) {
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
  const scope = async (instance: FastifyInstance) => {
    const api = instance.withTypeProvider<ZodTypeProvider>();
    guardRoutes(api, context);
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
    const schema = { summary: 'This document', tags: ['Meta'] };
    api.get('/openapi.json', { config: anyone, schema }, () => api.swagger());
    routes(api);
  };
  await app.register(scope, { prefix: API_PREFIX });
}
