import { setTimeout as sleep } from 'node:timers/promises';
import type { HealthStatus } from '../../domain/health/check.js';
import { isChecked } from '../../domain/health/schedule.js';
import { Refusal } from '../../domain/refusal.js';
import type { RefreshTrigger } from '../../domain/server/events.js';
import type { Server } from '../../domain/server/server.js';
import { hasDriftWatch } from '../../domain/server/settings.js';
import { systemCommand, type Command } from '../command.js';
import { pause } from '../pause.js';
import type { ReadingRequest } from '../ports/reading-requests.js';
import type { Outcome } from '../ports/upstream.js';
import type { Services } from '../services.js';
import { createTurns } from '../turns.js';
import { checkUnwatched } from './check-server.js';
import { readerLapse } from './contact-server.js';
import { refreshServer } from './refresh-server.js';

const LOOK_EVERY_MS = 250;
/** First checks begin this far apart, or closer if they would not fit one interval otherwise. */
const SPREAD_MS = 20;
const LAST_CHECKS_MS = 3000;
/** How long a job that ends waits for its checks. What a check records is safe to cut short. */
const GRACE_MS = 500;
/** Checks that use the storage at once. Those of all failing servers together are one party. */
const STORAGE_TURNS = { atOnce: 4, each: 3 } as const;

/** An OAuth server is watched only while its reader can still read it. */
const isWatched = async (services: Services, server: Server) =>
  hasDriftWatch(server) && !(server.auth.mode === 'oauth' && (await readerLapse(services, server)));

const unattended = (): Command => ({ ...systemCommand(), isUnattended: true });

/** Has checks and readings made that no person asked for. It outlives the terms of its jobs. */
export function createServerWatch(
  services: Services,
  lastChecks: (servers: readonly Server[]) => Promise<ReadonlyMap<string, HealthStatus>>,
) {
  const { snapshot, authority, commands, upstream, readingRequests, log } = services;
  const turns = createTurns(STORAGE_TURNS);
  const failing = new Set<string>();
  const checking = new Map<string, Promise<unknown>>();
  const reading = new Map<string, Promise<unknown>>();

  /** A reading may use a network or a person's token, so stale access rules are confirmed first. */
  async function serverInService(id: string) {
    const access = snapshot.isFresh() ? authority.latest() : await authority.confirmed();
    const server = snapshot.current().catalog.get(id)?.server;
    return server && isChecked(access, server) ? server : undefined;
  }

  /**
   * The services for one check, which takes a turn for each step in the storage and holds none
   * while it waits for its server. So any number of servers can hang, and when their timeouts all
   * pass together, they queue behind each other and not in front of a server that answers.
   */
  function servicesFor(id: string, party: string, signal: AbortSignal): Services {
    let hasAnswered = false;
    // What a server has answered may be a change, so it does not queue behind checks yet to begin.
    const partyNow = () => (hasAnswered ? 'answered' : failing.has(id) ? 'failing' : party);
    const inTurn = <Result>(step: () => Promise<Result>) =>
      turns.run(partyNow(), () => {
        // After the job has ended, a failure may be this replica's own shutdown.
        if (!hasAnswered) signal.throwIfAborted();
        return step();
      });
    const noted = <Value>(outcome: Outcome<Value>, isAlive = outcome.ok) => {
      hasAnswered = isAlive;
      if (isAlive) failing.delete(id);
      else failing.add(id);
      return outcome;
    };
    return {
      ...services,
      commands: {
        ...commands,
        load: (...what) => inTurn(() => commands.load(...what)),
        last: (...what) => inTurn(() => commands.last(...what)),
        record: (...what) => inTurn(() => commands.record(...what)),
      },
      upstream: {
        ...upstream,
        read: (...what) => upstream.read(...what).then(noted),
        check: (target) => upstream.check(target).then(noted),
        tryInitialize: (target) =>
          upstream
            .tryInitialize(target)
            .then((its) => noted(its, its.ok || its.httpStatus === 401)),
      },
    };
  }

  /** A refusal means that the server was disabled or deleted meanwhile. */
  const logLoss = (serverId: string, signal: AbortSignal) => (err: unknown) => {
    const server = snapshot.current().catalog.get(serverId)?.server.slug;
    if (!(err instanceof Refusal) && !signal.aborted) log.error({ err, server }, 'Check lost');
  };

  /** One scheduled check. With drift watch, a check is a reading. */
  async function check(id: string, signal: AbortSignal) {
    const server = await serverInService(id);
    if (server === undefined) return;
    const look = (await isWatched(services, server)) ? refreshServer : checkUnwatched;
    await look(servicesFor(id, 'scheduled', signal), unattended(), server, 'scheduled');
  }

  /** Checks one server on a beat of its own. A check that outlasts a beat delays only the next. */
  async function keepChecking(id: string, firstAt: number, everyMs: number, signal: AbortSignal) {
    await checking.get(id);
    for (let dueAt = firstAt; ; dueAt = Math.max(dueAt + everyMs, performance.now())) {
      await pause(dueAt - performance.now(), signal);
      if (signal.aborted) return;
      const checked = check(id, signal).catch(logLoss(id, signal));
      checking.set(id, checked);
      await checked;
      checking.delete(id);
    }
  }

  /**
   * When each of these servers is first checked: those that answered last time before the others.
   * One that has just been read, as at its registration, waits for an interval unless `isStart`.
   */
  async function firstChecks(servers: readonly Server[], everyMs: number, isStart: boolean) {
    // The last checks only decide the order, so no state of their read model may stop the checks.
    const none = new Map<string, HealthStatus>();
    const last = await Promise.race([
      lastChecks(servers).catch(() => none),
      sleep(LAST_CHECKS_MS, none, { ref: false }),
    ]);
    for (const [id, { ok }] of last) if (!ok) failing.add(id);
    const rank = ({ id }: Server) => Number(failing.has(id));
    const step = Math.min(SPREAD_MS, everyMs / servers.length);
    return servers
      .toSorted((a, b) => rank(a) - rank(b))
      .map(({ id, registered }, index) => {
        const age = Date.now() - Date.parse(last.get(id)?.at ?? registered?.at ?? '');
        const wait = !isStart && age >= 0 && age < everyMs ? everyMs - age : index * step;
        return { id, at: performance.now() + wait };
      });
  }

  /** Checks each server in service every `everyMs`, until `signal`. */
  async function checkOnSchedule(everyMs: number, signal: AbortSignal) {
    const scheduled = new Map<string, AbortController>();
    let known: unknown;
    try {
      for (await snapshot.sync(); !signal.aborted; await pause(LOOK_EVERY_MS, signal)) {
        const current = snapshot.current();
        if (current === known) continue;
        const due = Array.from(current.catalog.values(), ({ server }) => server).filter((server) =>
          isChecked(current.access, server),
        );
        const ids = new Set(due.map(({ id }) => id));
        for (const [id, schedule] of scheduled) {
          if (ids.has(id)) continue;
          schedule.abort();
          scheduled.delete(id);
          failing.delete(id);
        }
        const added = due.filter(({ id }) => !scheduled.has(id));
        const firsts = added.length > 0 ? await firstChecks(added, everyMs, !known) : [];
        for (const { id, at } of firsts) {
          const schedule = new AbortController();
          scheduled.set(id, schedule);
          void keepChecking(id, at, everyMs, schedule.signal);
        }
        known = current;
      }
    } finally {
      for (const schedule of scheduled.values()) schedule.abort();
      await withinGrace(checking);
    }
  }

  async function readAsAsked({ serverId, hasNewVersion }: ReadingRequest, signal: AbortSignal) {
    const server = await serverInService(serverId);
    if (server === undefined || !(await isWatched(services, server))) return 'unwatched';
    const trigger: RefreshTrigger = hasNewVersion ? 'new_version' : 'list_changed';
    const asked = servicesFor(serverId, 'asked', signal);
    const refreshed = await refreshServer(asked, unattended(), server, trigger).catch(
      logLoss(serverId, signal),
    );
    return refreshed?.ok && snapshot.isFresh() ? 'read' : 'failed';
  }

  /** Makes the readings that gateways ask for, all side by side, until `signal`. */
  async function readOnRequest(signal: AbortSignal) {
    try {
      for (; !signal.aborted; await pause(LOOK_EVERY_MS, signal)) {
        const requests = await readingRequests.claim([...reading.keys()]);
        // The server that a gateway asks about may be newer than this replica's snapshot.
        if (requests.length > 0) await snapshot.sync();
        for (const request of requests) {
          const { serverId } = request;
          const read = readAsAsked(request, signal)
            .then(async (outcome) => {
              // A reading that the job's end cut short is left to the next holder of its lease.
              if (outcome === 'failed' && signal.aborted) return;
              await readingRequests.finish(request, outcome);
            })
            .catch((err: unknown) => log.warn({ err, serverId }, 'A reading will be tried again'))
            .finally(() => reading.delete(serverId));
          reading.set(serverId, read);
        }
      }
    } finally {
      await withinGrace(reading);
    }
  }

  return { check, checkOnSchedule, readOnRequest };
}

/** A hung server must hold up neither a shutdown nor the replica that takes over. */
async function withinGrace(running: ReadonlyMap<string, Promise<unknown>>) {
  const done = new AbortController();
  await Promise.race([Promise.all(running.values()), pause(GRACE_MS, done.signal)]);
  done.abort();
}

/** Removes what is kept about the readings of servers that have been deleted. */
export async function forgetDeletedServers({ readingRequests, snapshot }: Services) {
  const ids = await readingRequests.servers();
  // The snapshot is read afterwards, so that it holds each of those servers that still exists.
  const { catalog } = await snapshot.sync();
  if (snapshot.isFresh()) await readingRequests.forget(ids.filter((id) => !catalog.has(id)));
}
