import type { z } from 'zod';
import type { LoadedServer } from '../../../application/servers/server-commands.js';
import { headerValueOf } from '../../../application/servers/target.js';
import type { Access, Asker } from '../../../domain/access/access.js';
import { permissionsOver, policyOf } from '../../../domain/access/permissions.js';
import { awaitsApproval } from '../../../domain/server/capability-state.js';
import { serverDigest } from '../../../domain/server/digest.js';
import { lastFour } from '../../../domain/server/header-rules.js';
import { pendingChanges, type Server } from '../../../domain/server/server.js';
import { healthStatuses } from '../../../projections/health/queries.js';
import type { CurrentServer } from '../../../projections/history/server-queries.js';
import { pendingCounts } from '../../../projections/pending-changes/queries.js';
import type { ApiContext } from '../api.js';
import { oauthView, signInView } from '../oauth/views.js';
import type { serverSchema } from './schemas.js';

type ServerView = z.output<typeof serverSchema>;

async function authView(
  { services }: ApiContext,
  access: Access,
  server: Server,
): Promise<ServerView['auth']> {
  const { auth } = server;
  if (auth.mode === 'none') return auth;
  if (auth.mode === 'oauth') return oauthView(services, access, server, auth);
  const value = await headerValueOf(services.secrets, server);
  const shown = { valueSet: value !== undefined, lastFour: lastFour(value ?? '') };
  return { mode: auth.mode, name: auth.name, ...shown };
}

async function view(
  context: ApiContext,
  asker: Asker,
  { server, revision, listed }: CurrentServer,
  condition: Pick<ServerView, 'pendingChanges' | 'health'>,
): Promise<ServerView> {
  const { access } = asker;
  return {
    ...server,
    ...condition,
    ...(await signInView(context.services, access, server)),
    auth: await authView(context, access, server),
    publishingPolicy: policyOf(access, server.team),
    revision,
    digest: serverDigest(server, listed),
    listed: listed.length,
    permissions: permissionsOver(asker, server),
  };
}

/** Servers as the read models have them. */
export async function serverViews(
  context: ApiContext,
  asker: Asker,
  current: readonly CurrentServer[],
): Promise<ServerView[]> {
  const servers = current.map(({ server }) => server);
  const counts = await pendingCounts(
    context.sql,
    servers.map(({ id }) => id),
  );
  const health = await healthStatuses(context.sql, servers);
  return Promise.all(
    current.map((each) => {
      const { id } = each.server;
      return view(context, asker, each, {
        pendingChanges: counts.get(id) ?? 0,
        health: health.get(id),
      });
    }),
  );
}

/** A server as a command left it, which is right even while the read models lag. */
export async function commandedView(context: ApiContext, asker: Asker, loaded: LoadedServer) {
  const { server, revision } = loaded;
  const listed = [...loaded.capabilities.values()];
  const health = asker.lagging ? undefined : await healthStatuses(context.sql, [server]);
  return view(
    context,
    asker,
    { server, revision, listed },
    {
      pendingChanges: pendingChanges(server, listed.filter(awaitsApproval).length),
      health: health?.get(server.id),
    },
  );
}
