import type { ISql } from 'postgres';
import { onServer, type LoadedServer } from '../../../application/servers/server-commands.js';
import type { Authorise } from '../../../application/use-case.js';
import { requireOnServer } from '../../../domain/access/permissions.js';
import { Refusal } from '../../../domain/refusal.js';
import type { Server } from '../../../domain/server/server.js';
import { findServer } from '../../../projections/history/server-queries.js';
import { slug } from '../fields.js';

/** Finds a server that the asker may read. It is `loaded` from the log if no read model has it. */
export const findsServer =
  (sql: ISql): Authorise<{ slug: string }, { server: Server; loaded?: LoadedServer }> =>
  async (services, asker, target) => {
    const server = slug.safeParse(target.slug).success && (await findServer(sql, target.slug));
    if (server) return { server: requireOnServer(asker, server, 'read') };
    const loaded = await onServer('read')(services, asker, target);
    return { server: loaded.server, loaded };
  };

/** For routes that can answer about a server only from the read models. */
export const readsServer =
  (sql: ISql): Authorise<{ slug: string }, { server: Server }> =>
  async (...asking) => {
    const { server, loaded } = await findsServer(sql)(...asking);
    if (loaded === undefined) return { server };
    const message = 'The read models do not hold that server yet. Try again shortly.';
    throw new Refusal('unavailable', 'reads_lagging', message);
  };
