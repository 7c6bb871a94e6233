import type { FastifyRequest } from 'fastify';
import type { Command } from '../../application/command.js';
import type { Access } from '../../domain/access/access.js';
import {
  requireInTeam,
  requireOnPlatform,
  type PlatformPermission,
  type TeamPermission,
} from '../../domain/access/permissions.js';
import { notFound } from '../../domain/refusal.js';
import type { Server } from '../../domain/server/server.js';
import { findServer } from '../../projections/history/server-queries.js';
import type { ApiContext } from './api.js';
import { slug } from './fields.js';

/** The signed-in person behind a request. It is also the `Command` for what they change. */
export interface Caller extends Command {
  /** The access rules as of this request. */
  readonly access: Access;
  server?: Server;
}

/** Says who may call a route, by throwing a refusal for anybody else. */
export type Guard = (
  caller: Caller,
  params: Readonly<Record<string, string | undefined>>,
  context: ApiContext,
) => void | Promise<void>;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Every route of the API must declare this. */
    access?: Guard | 'public';
  }
  interface FastifyRequest {
    caller?: Caller;
  }
}

export const anyone = { access: 'public' } as const;

/** For routes about the caller's own things, or that show each caller only what they may see. */
export const signedIn = { access: () => undefined } satisfies { access: Guard };

export const onPlatform = (permission: PlatformPermission): { access: Guard } => ({
  access: ({ access, actor }) => requireOnPlatform(access, actor, permission),
});

/** For routes with `:team`. */
export const inTeam = (permission: TeamPermission): { access: Guard } => ({
  access({ access, actor }, { team = '' }) {
    requireInTeam(access, actor, team, permission);
  },
});

/** For routes whose `:slug` is a server's. The handler gets that server from `serverOf`. */
export const onServer = (permission: TeamPermission): { access: Guard } => ({
  async access(caller, params, { sql }) {
    const { data } = slug.safeParse(params.slug);
    const server = data === undefined ? undefined : await findServer(sql, data);
    if (server === undefined) throw notFound('server');
    requireInTeam(caller.access, caller.actor, server.team, permission, 'server');
    caller.server = server;
  },
});

export function callerOf({ caller }: FastifyRequest): Caller {
  if (caller === undefined) throw new Error('A public route has no caller.');
  return caller;
}

export function serverOf({ caller }: FastifyRequest): Server {
  if (caller?.server === undefined) throw new Error('The route is not guarded by onServer.');
  return caller.server;
}
