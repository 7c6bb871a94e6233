import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { ISql } from 'postgres';
import { z } from 'zod';
import type { ReadServices } from '../../application/services.js';
import type { Authorise, Perform, UseCase } from '../../application/use-case.js';
import type { Asker } from '../../domain/access/access.js';
import { count, id, slug } from '../../domain/fields.js';
import { SUBJECT_HEADER, subjectRouteOf } from '../../domain/subject.js';
import type { Browser } from '../pages/browser.js';
import { identify } from './authentication.js';
import { problemSchema } from './problems.js';
import type { ReadTurns } from './read-turns.js';

export interface ApiContext {
  readonly perform: Perform;
  readonly services: ReadServices;
  /** For the projections' queries. */
  readonly sql: ISql;
  readonly readTurns: ReadTurns;
  /** The time between a server's scheduled checks. 0 if there are none. */
  readonly checkEveryMs: () => number;
  readonly appUrl: string;
  readonly browser: Browser;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    hasRawBody?: boolean;
  }
  interface FastifyRequest {
    asker?: Asker;
    /** What the route's authorisation found. */
    found?: object;
  }
}

/** The schema of each name that can stand in a route's path. */
const PATH_PARAMETERS = {
  slug,
  team: slug,
  id,
  index: count,
  delivery: z.string().regex(/^[\w-]{1,100}$/, "must be a delivery's id"),
};

type ParameterName = keyof typeof PATH_PARAMETERS;
type Params<Path> = {
  [Name in ParameterName as Path extends `${string}/:${Name}${string}` ? Name : never]: z.output<
    (typeof PATH_PARAMETERS)[Name]
  >;
};

interface Received<Query, Body> {
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
  readonly query: z.output<Query>;
  readonly body: z.output<Body>;
}

type Answer<Schema> = Schema extends z.ZodType ? z.output<Schema> : unknown;

interface Route<Given, Query, Body, Schema> {
  readonly summary: string;
  readonly description?: string;
  readonly query?: Query;
  readonly headers?: z.ZodType;
  readonly body?: Body;
  /** The body is left as bytes, up to this many. Its schema only documents it. */
  readonly rawBodyLimit?: number;
  /** The status of a success, and its schema. Without it, the answer is 204. */
  readonly response?: { readonly [Status in 200 | 201 | 202]?: Schema };
  handler(given: Given & Received<Query, Body>): NoInfer<Answer<Schema> | Promise<Answer<Schema>>>;
}

type Guarded<Path> = { readonly asker: Asker; readonly params: Params<Path> };
type Runs<Input extends unknown[], Result> = { run: (...input: Input) => Promise<Result> };
type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
type AnyRoute = Route<never, unknown, unknown, unknown>;

/** A read that has waited this long for its turn is authorised again. */
const GUARD_AGAIN_MS = 50;

const NO_CONTENT = { 204: z.undefined().describe('Done.') };

function paramsOf(path: string) {
  const names = Array.from(path.matchAll(/:(\w+)/g), ([, name]) => name as ParameterName);
  const shape = Object.fromEntries(names.map((name) => [name, PATH_PARAMETERS[name]]));
  return names.length > 0 ? z.object(shape) : undefined;
}

const subjectHeaders = z.looseObject({
  [SUBJECT_HEADER]: id
    .optional()
    .describe('The `id` that is meant. If the slug now names another, the answer is 404.'),
});

const headersOf = (url: string) => subjectRouteOf(url.replace(':slug', '{slug}')) && subjectHeaders;

/** What a request is about: the names in its path, and the id that it means by them. */
const targetOf = ({ params, headers }: FastifyRequest) =>
  ({ ...(params as object), subjectId: headers[SUBJECT_HEADER] }) as never;

/** Turns people away before their body is read. A path that is not valid names nothing. */
function guardHooks(context: ApiContext, url: string, authorise: Authorise<never, object>) {
  if (typeof authorise !== 'function') throw new Error(`${url} does not declare who may call it.`);
  return {
    async onRequest(request: FastifyRequest) {
      request.asker = await identify(request, context);
      request.found = await context.perform(authorise, request.asker, targetOf(request));
    },
    // The sender chooses when a body ends, and may have lost a role or a token by then.
    async preValidation(request: FastifyRequest) {
      if (request.method !== 'GET') request.asker = await identify(request, context);
    },
  };
}

function optionsOf(
  tag: string,
  url: string,
  route: AnyRoute,
  more?: (request: FastifyRequest) => object,
) {
  const { summary, description, query: querystring, body, response = NO_CONTENT } = route;
  const headers = route.headers ?? headersOf(url);
  const [status = 200] = Object.keys(response).map(Number);
  const parts = { summary, description, params: paramsOf(url), querystring, headers, body };
  const schema = {
    ...Object.fromEntries(Object.entries(parts).filter(([, part]) => part !== undefined)),
    tags: [tag],
    response: { ...response, '4xx': problemSchema, '5xx': problemSchema },
  };
  async function handler(request: FastifyRequest, reply: FastifyReply) {
    const { asker, params } = request;
    const received = { request, reply, asker, params, query: request.query, body: request.body };
    reply.status(status);
    const answer = await route.handler({ ...more?.(request), ...received } as never);
    return status === 204 ? undefined : answer;
  }
  const { rawBodyLimit: bodyLimit } = route;
  return { url, schema, handler, ...(bodyLimit && { bodyLimit, config: { hasRawBody: true } }) };
}

/** Those who read through one pool of connections take the same turns. */
type Pool = Pick<ApiContext, 'readTurns'>;

/** Gives, for a tag of the OpenAPI document, the only ways in which a route can be declared. */
export const createApi =
  (app: FastifyInstance, context: ApiContext) => (tag: string, pool?: Pool) => {
    const { readTurns } = pool ?? context;

    /** A route that changes something is guarded by its use case, which the handler can `run`. */
    const changing =
      (method: Method) =>
      <Path extends string, Input extends unknown[], Result, Query, Body, Schema>(
        url: Path,
        useCase: UseCase<Params<Path>, Input, Result>,
        route: Route<Guarded<Path> & Runs<Input, Result>, Query, Body, Schema>,
      ) => {
        const runner = (request: FastifyRequest) => ({
          run: (...input: Input) =>
            context.perform(useCase, request.asker as Asker, targetOf(request), ...input),
        });
        app.route({
          method,
          ...optionsOf(tag, url, route, runner),
          ...guardHooks(context, url, useCase.authorise),
        });
      };

    return {
      post: changing('POST'),
      put: changing('PUT'),
      patch: changing('PATCH'),
      delete: changing('DELETE'),

      /** The handler is given what `authorise` found. */
      get<Path extends string, Found extends object, Query, Schema>(
        url: Path,
        authorise: Authorise<Params<Path>, Found>,
        route: Route<Guarded<Path> & Found, Query, unknown, Schema>,
      ) {
        const options = optionsOf(tag, url, route, ({ found = {} }) => found);
        const guard = guardHooks(context, url, authorise);
        const onSend = async (_: FastifyRequest, reply: FastifyReply) => readTurns.onSend(reply);
        function handler(request: FastifyRequest, reply: FastifyReply) {
          const guardedAt = performance.now();
          return readTurns.answer(reply, async () => {
            if (performance.now() - guardedAt > GUARD_AGAIN_MS) await guard.onRequest(request);
            return options.handler(request, reply);
          });
        }
        app.route({ method: 'GET', ...options, ...guard, onSend, handler });
      },

      public<Query, Body, Schema>(
        method: Method,
        url: string,
        route: Route<unknown, Query, Body, Schema>,
      ) {
        const options = optionsOf(tag, url, route);
        app.route({ method, ...options, schema: { ...options.schema, security: [] } });
      },
    };
  };

export type Api = ReturnType<typeof createApi>;
export type Routes = ReturnType<Api>;
