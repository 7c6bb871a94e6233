import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Server } from '../../domain/server/server.js';
import { hasDriftWatch } from '../../domain/server/settings.js';
import { MINUTE_MS } from '../../domain/time.js';
import type { Log } from '../ports/log.js';
import type { ReadingRequests, WatchState } from '../ports/reading-requests.js';
import type { LiveSnapshot } from '../ports/snapshot.js';

/** The wait leaves room for two readings, each deferred by the limit on how often they are made. */
const WAIT = { stepMs: 100, atMostMs: 15_000 } as const;
/** How long a replica trusts its copy of a server's recent `serverInfo`s. */
const TRUST_MS = 10 * MINUTE_MS;
const MAX_UNKNOWN = 100;
const NOTICE_DELAY_MS = 250;
/** Calls stop waiting for a `serverInfo` once this many readings have failed to meet it. */
const MAX_FRUITLESS_READS = 2;

interface DriftNeeds {
  readonly readingRequests: ReadingRequests;
  readonly snapshot: LiveSnapshot;
  readonly log: Log;
}

/** Has one server read again when calls to it show signs that it has changed. */
function createWatch(serverId: string, needs: DriftNeeds, closing: AbortSignal) {
  const { readingRequests, snapshot, log } = needs;
  let loaded: WatchState | undefined;
  let loadedAt = -Infinity;
  let loading: Promise<WatchState> | undefined;
  /** The first of an unbroken run of unknown `serverInfo`s, and the count of readings then. */
  let firstUnknown: { readonly serverInfo: string; readonly reads: number } | undefined;
  /** The count of readings when each unknown `serverInfo` was first met. */
  const unknownSince = new LRUCache<string, number>({ max: MAX_UNKNOWN });
  let isFollowing = false;
  let notices = 0;

  const warn = (err: unknown) => log.warn({ err, serverId }, 'A reading cannot be asked for');

  function onListChanged() {
    if (++notices === 1) void passNoticesOn();
  }

  function onServerInfo(serverInfo: string) {
    if (isKnown(serverInfo) || isFollowing) return;
    isFollowing = true;
    void follow(serverInfo).then(() => (isFollowing = false));
  }

  /** What a call that met `serverInfo` must wait for, if anything: whether it may go on. */
  function readingFor(serverInfo: string): Promise<boolean> | undefined {
    if (isKnown(serverInfo)) return undefined;
    if (!isOutOfReach(serverInfo)) {
      return Promise.race([follow(serverInfo), sleep(WAIT.atMostMs, false, { ref: false })]);
    }
    onServerInfo(serverInfo);
    return undefined;
  }

  function isKnown(serverInfo: string) {
    if (!loaded?.serverInfos.includes(serverInfo)) return false;
    firstUnknown = undefined;
    unknownSince.delete(serverInfo);
    return performance.now() - loadedAt < TRUST_MS;
  }

  /** Whether readings keep missing `serverInfo`, or the server's differs every time. */
  function isOutOfReach(serverInfo: string) {
    const first = firstUnknown;
    const ofRun = first && !isKnown(first.serverInfo) ? first.reads : Infinity;
    const since = Math.min(ofRun, unknownSince.get(serverInfo) ?? Infinity);
    return (loaded?.reads ?? 0) - since >= MAX_FRUITLESS_READS;
  }

  async function query() {
    const state = await readingRequests.stateOf(serverId);
    // No version may count as known before the snapshot holds what its reading withdrew.
    await snapshot.sync();
    loadedAt = performance.now();
    return (loaded = state);
  }

  /** Callers that ask for the state within one step share one query. */
  async function load(): Promise<WatchState> {
    if (loaded && performance.now() - loadedAt < WAIT.stepMs) return loaded;
    return (loading ??= query().finally(() => (loading = undefined)));
  }

  /** Asks for readings until one has had `serverInfo`, since one may reach an older instance. */
  async function follow(serverInfo: string): Promise<boolean> {
    const until = performance.now() + WAIT.atMostMs;
    try {
      const { failures } = await load();
      while (performance.now() < until && !closing.aborted) {
        const state = await load();
        if (isKnown(serverInfo)) return true;
        if (!state.hasNewVersion) {
          state.hasNewVersion = true;
          await readingRequests.askForVersion(serverId, serverInfo);
        }
        firstUnknown ??= { serverInfo, reads: state.reads };
        if (!unknownSince.has(serverInfo)) unknownSince.set(serverInfo, state.reads);
        // With no reading to compare it to, a `serverInfo` is no sign of a change.
        if (state.serverInfos.length === 0 || isOutOfReach(serverInfo)) return true;
        if (state.failures > failures) return false;
        await sleep(WAIT.stepMs);
      }
    } catch (err) {
      warn(err);
    }
    return false;
  }

  /** Makes one request for all the notices that have come since the last, until none is left. */
  async function passNoticesOn() {
    while (notices > 0 && !closing.aborted) {
      await sleep(NOTICE_DELAY_MS);
      const passedOn = notices;
      await readingRequests.askAfterListChanged(serverId).then(() => (notices -= passedOn), warn);
    }
  }

  return { onListChanged, onServerInfo, readingFor };
}

export function createDriftWatches(needs: DriftNeeds) {
  const watches = new Map<string, ReturnType<typeof createWatch>>();
  const closing = new AbortController();
  return {
    /** A server that drift watch may not read has no watch. */
    of(server: Server) {
      if (!hasDriftWatch(server)) return undefined;
      const { id } = server;
      if (!watches.has(id)) watches.set(id, createWatch(id, needs, closing.signal));
      return watches.get(id);
    },
    close: async () => closing.abort(),
  };
}

export type DriftWatches = ReturnType<typeof createDriftWatches>;
