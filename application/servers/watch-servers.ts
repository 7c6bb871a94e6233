import { withServiceState } from '../../domain/gateway/selecting.js';
import { Refusal } from '../../domain/refusal.js';
import type { Server } from '../../domain/server/server.js';
import { serverUnavailable } from '../../domain/server/serving.js';
import { hasDriftWatch } from '../../domain/server/settings.js';
import { systemCommand } from '../command.js';
import { concurrently } from '../concurrently.js';
import type { Services } from '../services.js';
import { checkServer } from './check-server.js';
import { refreshServer } from './refresh-server.js';
import { readerLapse } from './contact-server.js';

const CHECKS_AT_ONCE = 4;

/** An OAuth server is watched only while its reader agrees, and can still read it. */
async function isWatched(services: Services, server: Server) {
  if (!hasDriftWatch(server)) return false;
  return server.auth.mode !== 'oauth' || !(await readerLapse(services, server));
}

/** One round of scheduled checks. With drift watch, a check is a reading. */
export async function watchServers(services: Services, signal: AbortSignal): Promise<void> {
  const ids = [...(await services.snapshot.sync()).catalog.keys()];
  await concurrently(ids, CHECKS_AT_ONCE, async (id) => {
    const { catalog, access } = services.snapshot.current();
    const server = catalog.get(id)?.server;
    if (server === undefined || signal.aborted) return;
    if (serverUnavailable(withServiceState(access, server), 'team')) return;
    const look = (await isWatched(services, server)) ? refreshServer : checkServer;
    await look(services, systemCommand(), server, 'scheduled').catch((err: unknown) => {
      // A refusal means that it was disabled or deleted meanwhile.
      if (!(err instanceof Refusal)) services.log.error({ err, server: server.slug }, 'Check lost');
    });
  });
}
