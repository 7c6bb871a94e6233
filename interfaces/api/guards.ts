import type { FastifyRequest } from 'fastify';
import { onServer } from '../../application/servers/server-commands.js';
import type { Services } from '../../application/services.js';
import * as who from '../../application/use-case.js';
import type { Asker } from '../../domain/access/access.js';
import { requireOnServer, type TeamPermission } from '../../domain/access/permissions.js';
import { notFound, Refusal } from '../../domain/refusal.js';
import type { Server } from '../../domain/server/server.js';
import { findServer } from '../../projections/history/server-queries.js';
import type { ApiContext } from './api.js';
import { slugParams } from './fields.js';

/** Says who may call a route, by throwing a refusal for anybody else. */
type Guard = (request: FastifyRequest) => unknown;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Every route of the API must declare this. */
    access?: Guard | 'public';
    /** Set where the guard is that of the use case which the handler runs. */
    runsUseCase?: true;
  }
  interface FastifyInstance {
    apiContext: ApiContext;
  }
  interface FastifyRequest {
    asker?: Asker;
    /** Absent while only the log has the server. */
    namedServer?: Server;
  }
}

export function askerOf({ asker }: Pick<FastifyRequest, 'asker'>): Asker {
  if (asker === undefined) throw new Error('A public route has no asker.');
  return asker;
}

/** Runs a use case for the request's asker, on what its path names. */
export const run = <Target, Input extends unknown[], Result>(
  request: Pick<FastifyRequest, 'asker' | 'server'> & { params: NoInfer<Target> },
  useCase: (services: Services, asker: Asker, target: Target, ...input: Input) => Result,
  ...input: NoInfer<Input>
) => request.server.apiContext.perform(useCase, askerOf(request), request.params, ...input);

/** The path is not validated yet, and a value that would fail that names nothing. */
export const guard = <Target>(authorise: who.Authorise<Target, unknown>) => ({
  access: (request: FastifyRequest) =>
    run(request as FastifyRequest & { params: Target }, authorise),
});

/** Turns away whom the route's use case would refuse, before their body is read. */
export const guardOf = <Target>({ authorise }: { authorise: who.Authorise<Target, unknown> }) =>
  ({ ...guard(authorise), runsUseCase: true }) as const;

export const anyone = { access: 'public' } as const;

/** For routes that show each asker only what they may see. */
export const signedIn = guard(who.anyPerson);

export const readsPlatform = guard(who.onPlatform('read_platform'));

/** For routes with `:team`. */
export const inTeam = (permission: TeamPermission) => guard(who.inTeam(permission));

/** For routes that read the server that `:slug` names, which the handler gets from `serverOf`. */
export const readsServer = {
  async access(request: FastifyRequest) {
    const { data } = slugParams.safeParse(request.params);
    if (data === undefined) throw notFound('server');
    const server = await findServer(request.server.apiContext.sql, data.slug);
    if (server) request.namedServer = requireOnServer(askerOf(request), server, 'read');
    else await guard(onServer('read')).access(request);
  },
};

export function serverOf({ namedServer }: FastifyRequest): Server {
  if (namedServer) return namedServer;
  const message = 'The read models do not hold that server yet. Try again shortly.';
  throw new Refusal('unavailable', 'reads_lagging', message);
}
