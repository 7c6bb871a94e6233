import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Server } from '../../domain/server/server.js';
import { hasDriftWatch } from '../../domain/server/settings.js';
import { MINUTE_MS } from '../../domain/time.js';
import type { Log } from '../ports/log.js';
import type { ReadingRequests, WatchState } from '../ports/reading-requests.js';
import type { LiveSnapshot } from '../ports/snapshot.js';
import type { SignListener } from '../ports/upstream.js';

/** The wait leaves room for two readings, each deferred by the limit on how often they are made. */
const WAIT = { stepMs: 100, atMostMs: 15_000 } as const;
/** How long a replica trusts its copy of a server's recent `serverInfo`s. */
const TRUST_MS = 10 * MINUTE_MS;
const MAX_UNKNOWN = 100;
const NOTICE_DELAY_MS = 250;
/** Calls stop waiting for a `serverInfo` once this many readings have failed to meet it. */
const MAX_FRUITLESS_READS = 2;

export interface DriftNeeds {
  readonly readingRequests: ReadingRequests;
  readonly snapshot: LiveSnapshot;
  readonly log: Log;
}

/** Has one server read again when calls to it show signs that it has changed. */
class Watch implements SignListener {
  readonly #serverId: string;
  readonly #needs: DriftNeeds;
  readonly #closing: AbortSignal;
  #state: WatchState | undefined;
  #loadedAt = -Infinity;
  #loading: Promise<WatchState> | undefined;
  /** The first of an unbroken run of unknown `serverInfo`s, and the count of readings then. */
  #firstUnknown: { readonly serverInfo: string; readonly reads: number } | undefined;
  /** The count of readings when each unknown `serverInfo` was first met. */
  readonly #unknownSince = new LRUCache<string, number>({ max: MAX_UNKNOWN });
  #isFollowing = false;
  #notices = 0;

  constructor(serverId: string, needs: DriftNeeds, closing: AbortSignal) {
    this.#serverId = serverId;
    this.#needs = needs;
    this.#closing = closing;
  }

  onListChanged() {
    if (++this.#notices === 1) void this.#passNoticesOn();
  }

  onServerInfo(serverInfo: string) {
    if (this.#isKnown(serverInfo) || this.#isFollowing) return;
    this.#isFollowing = true;
    void this.#follow(serverInfo).then(() => (this.#isFollowing = false));
  }

  /** Nothing if a call that met `serverInfo` need not wait. Otherwise, whether it may go on. */
  readingFor(serverInfo: string): Promise<boolean> | undefined {
    if (this.#isKnown(serverInfo)) return undefined;
    if (!this.#isOutOfReach(serverInfo)) {
      return Promise.race([this.#follow(serverInfo), sleep(WAIT.atMostMs, false, { ref: false })]);
    }
    this.onServerInfo(serverInfo);
    return undefined;
  }

  #isKnown(serverInfo: string) {
    if (!this.#state?.serverInfos.includes(serverInfo)) return false;
    this.#firstUnknown = undefined;
    this.#unknownSince.delete(serverInfo);
    return performance.now() - this.#loadedAt < TRUST_MS;
  }

  /** Whether readings keep missing `serverInfo`, or the server's differs every time. */
  #isOutOfReach(serverInfo: string) {
    const first = this.#firstUnknown;
    const ofRun = first && !this.#isKnown(first.serverInfo) ? first.reads : Infinity;
    const since = Math.min(ofRun, this.#unknownSince.get(serverInfo) ?? Infinity);
    return (this.#state?.reads ?? 0) - since >= MAX_FRUITLESS_READS;
  }

  /** All who ask within one step share one query. */
  async #load(): Promise<WatchState> {
    if (this.#state && performance.now() - this.#loadedAt < WAIT.stepMs) return this.#state;
    const { readingRequests, snapshot } = this.#needs;
    const load = async () => {
      const state = await readingRequests.stateOf(this.#serverId);
      // No version may count as known before the snapshot holds what its reading withdrew.
      await snapshot.sync();
      this.#loadedAt = performance.now();
      return (this.#state = state);
    };
    return (this.#loading ??= load().finally(() => (this.#loading = undefined)));
  }

  /** Asks for readings until one has had `serverInfo`, since one may reach an older instance. */
  async #follow(serverInfo: string): Promise<boolean> {
    const until = performance.now() + WAIT.atMostMs;
    try {
      const { failures } = await this.#load();
      while (performance.now() < until && !this.#closing.aborted) {
        const state = await this.#load();
        if (this.#isKnown(serverInfo)) return true;
        if (!state.hasNewVersion) {
          state.hasNewVersion = true;
          await this.#needs.readingRequests.askForVersion(this.#serverId, serverInfo);
        }
        this.#firstUnknown ??= { serverInfo, reads: state.reads };
        if (!this.#unknownSince.has(serverInfo)) this.#unknownSince.set(serverInfo, state.reads);
        // With no reading to compare it to, a `serverInfo` is no sign of a change.
        if (state.serverInfos.length === 0 || this.#isOutOfReach(serverInfo)) return true;
        if (state.failures > failures) return false;
        await sleep(WAIT.stepMs);
      }
    } catch (err) {
      this.#warn(err);
    }
    return false;
  }

  /** Makes one request for all the notices that have come since the last, until none is left. */
  async #passNoticesOn() {
    while (this.#notices > 0 && !this.#closing.aborted) {
      await sleep(NOTICE_DELAY_MS);
      const notices = this.#notices;
      const asking = this.#needs.readingRequests.askAfterListChanged(this.#serverId);
      await asking.then(() => (this.#notices -= notices), this.#warn);
    }
  }

  readonly #warn = (err: unknown) =>
    this.#needs.log.warn({ err, serverId: this.#serverId }, 'A reading cannot be asked for');
}

export function createDriftWatches(needs: DriftNeeds) {
  const watches = new Map<string, Watch>();
  const closing = new AbortController();
  return {
    /** Nothing for a server that drift watch may not read. */
    of(server: Server): Watch | undefined {
      if (!hasDriftWatch(server)) return undefined;
      if (!watches.has(server.id))
        watches.set(server.id, new Watch(server.id, needs, closing.signal));
      return watches.get(server.id);
    },
    close: async () => closing.abort(),
  };
}

export type DriftWatches = ReturnType<typeof createDriftWatches>;
