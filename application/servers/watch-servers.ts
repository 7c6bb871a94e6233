import { withServiceState } from '../../domain/gateway/selecting.js';
import { Refusal } from '../../domain/refusal.js';
import type { Server } from '../../domain/server/server.js';
import { serverUnavailable } from '../../domain/server/serving.js';
import { hasDriftWatch } from '../../domain/server/settings.js';
import { systemCommand } from '../command.js';
import { concurrently } from '../concurrently.js';
import { pause } from '../pause.js';
import type { ReadingRequest } from '../ports/reading-requests.js';
import type { Services } from '../services.js';
import { checkServer } from './check-server.js';
import { readerLapse } from './contact-server.js';
import { refreshServer } from './refresh-server.js';

const CHECKS_AT_ONCE = 4;
const REQUESTS = { atOnce: 32, pollMs: 250 } as const;

/** An OAuth server is watched only while its reader can still read it. */
const isWatched = async (services: Services, server: Server) =>
  hasDriftWatch(server) && !(server.auth.mode === 'oauth' && (await readerLapse(services, server)));

/** Confirms the access rules too, by which a reading may use a network or a person's token. */
async function serverInService({ snapshot, authority }: Services, id: string) {
  const access = await authority.forReading();
  const server = snapshot.current().catalog.get(id)?.server;
  return server && !serverUnavailable(withServiceState(access, server), 'team')
    ? server
    : undefined;
}

/** A refusal means that the server was disabled or deleted meanwhile. */
const logLoss =
  ({ log }: Services, { slug }: Server) =>
  (err: unknown) => {
    if (!(err instanceof Refusal)) log.error({ err, server: slug }, 'Check lost');
  };

/** One round of scheduled checks. With drift watch, a check is a reading. */
export async function watchServers(services: Services, signal: AbortSignal): Promise<void> {
  const ids = [...(await services.snapshot.sync()).catalog.keys()];
  await concurrently(ids, CHECKS_AT_ONCE, async (id) => {
    const server = await serverInService(services, id);
    if (server === undefined || signal.aborted) return;
    const look = (await isWatched(services, server)) ? refreshServer : checkServer;
    await look(services, systemCommand(), server, 'scheduled').catch(logLoss(services, server));
  });
}

async function readAsAsked(services: Services, { serverId, hasNewVersion }: ReadingRequest) {
  const server = await serverInService(services, serverId);
  if (server === undefined || !(await isWatched(services, server))) return 'unwatched';
  const trigger = hasNewVersion ? 'new_version' : 'list_changed';
  const reading = refreshServer(services, systemCommand(), server, trigger);
  const refreshed = await reading.catch(logLoss(services, server));
  return refreshed?.ok && services.snapshot.isFresh() ? 'read' : 'failed';
}

/** Makes the readings that gateways ask for, side by side, until `signal` says to stop. */
export async function readOnRequest(services: Services, signal: AbortSignal): Promise<void> {
  const { readingRequests, log } = services;
  const running = new Map<string, Promise<unknown>>();
  try {
    for (; !signal.aborted; await pause(REQUESTS.pollMs, signal)) {
      const room = REQUESTS.atOnce - running.size;
      for (const request of await readingRequests.claim(room, [...running.keys()])) {
        const { serverId } = request;
        const reading = readAsAsked(services, request)
          .then((outcome) => readingRequests.finish(request, outcome))
          .catch((err: unknown) => log.warn({ err, serverId }, 'A reading will be tried again'))
          .finally(() => running.delete(serverId));
        running.set(serverId, reading);
      }
    }
  } finally {
    await Promise.all(running.values());
  }
}
