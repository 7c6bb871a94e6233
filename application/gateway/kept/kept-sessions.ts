import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Gateway } from '../../../domain/gateway/gateway.js';
import { createSharedRuns } from '../../../domain/shared-runs.js';
import { MINUTE_MS } from '../../../domain/time.js';
import { concurrently } from '../../concurrently.js';
import type { Broadcast } from '../../ports/broadcast.js';
import type { ServedServer, Snapshot } from '../../ports/snapshot.js';
import type { Full, StoredSession, UpstreamSessions } from '../../ports/upstream-sessions.js';
import type { Session } from '../../ports/upstream.js';
import type { Admitted } from '../admission.js';
import { refusal, unavailable, type Ending } from '../ending.js';
import {
  clientOf,
  contentOf,
  holderOf,
  keptFrom,
  keyOf,
  mayKeep,
  type Kept,
  type KeptCall,
} from './kept.js';
import { createSessionStreams, inSession, type StreamNeeds } from './streams.js';

const ENDED_AT_ONCE = 8;
const KEYS_IN_MESSAGE = 50;
/** A replica that is stopping says so to the others, which then take over its streams. */
const HANDOVER = 'handover';
/** How long a shutdown waits for servers to hear that sessions have ended. */
const CLOSING_MS = 3000;

const FULL: Record<Full, Ending> = {
  caller: refusal(
    'too_many_sessions',
    'You have too many sessions at this server. Close a client, or wait for an idle one to end.',
  ),
  server: refusal('too_many_sessions', 'This server has too many sessions. Try again later.'),
};
const NO_STORE = unavailable('sessions_unavailable', 'Sessions cannot be looked up just now.', {
  outcome: 'failed',
});

interface SessionNeeds extends StreamNeeds {
  readonly broadcast: Broadcast;
  readonly idleMs: number;
  readonly now: () => number;
}

type Found = Kept | Ending | undefined;

const keepsSessions = (served: ServedServer | undefined) => served?.server.session === 'per_client';

/** The sessions that servers keep for clients. A call in one that this replica knows makes no query. */
export function createKeptSessions(needs: SessionNeeds) {
  const { store, snapshot, broadcast, idleMs, log, now } = needs;
  const streams = createSessionStreams(needs);
  const known = new Map<string, Kept>();
  const finding = new Map<string, Promise<Found>>();
  const ending = new Set<Promise<unknown>>();
  let hasStored = true;
  let isClosed = false;

  const warn = (err: unknown) => log.warn({ err }, 'Sessions at servers could not be looked after');

  function drop(key: string, id: string | undefined) {
    const kept = known.get(key);
    if (kept === undefined || kept.id !== id) return;
    streams.close(kept);
    known.delete(key);
  }

  function adopt(stored: StoredSession) {
    const earlier = known.get(stored.key);
    if (earlier?.id === stored.id) return earlier;
    drop(stored.key, earlier?.id);
    const kept = keptFrom(stored);
    if (kept) known.set(kept.key, kept);
    return kept;
  }

  /** Tells the servers, without keeping anybody waiting. */
  function endAtServers(sessions: readonly Kept[]) {
    const end = (kept: Kept) => inSession(needs, kept, (channel) => channel.endSession());
    const work = concurrently(sessions, ENDED_AT_ONCE, end).catch(warn);
    ending.add(work);
    void work.then(() => ending.delete(work));
  }

  async function remove(which: Parameters<UpstreamSessions['remove']>[0]) {
    const removed = await store.remove(which);
    // This replica's copy has the latest cookies.
    const copyOf = (stored: StoredSession) =>
      (known.get(stored.key)?.id === stored.id ? known.get(stored.key) : keptFrom(stored)) ?? [];
    endAtServers(removed.flatMap(copyOf));
    for (const { key, id } of removed) drop(key, id);
    while (removed.length > 0) {
      broadcast.send(
        removed
          .splice(0, KEYS_IN_MESSAGE)
          .map(({ key, id }) => `${key} ${id}`)
          .join(),
      );
    }
  }

  /** Two replicas may each open one. The first to store its own wins, and the other's is ended. */
  async function open(
    call: KeptCall,
    key: string,
    session: Session,
  ): Promise<StoredSession | Full | Ending | undefined> {
    const { caller, session: ofClient } = call.request;
    try {
      const failed = await session.open();
      const handle = failed ? undefined : session.keep();
      if (handle === undefined) return failed;
      const own = { id: randomUUID(), key, content: contentOf(call, handle, session.serverInfo) };
      const whose = { callerId: caller.principal.id, serverId: call.target.serverId };
      const endOwn = () => endAtServers([keptFrom(own) ?? []].flat());
      const other = await store
        .add({ ...own, ...whose, client: clientOf(caller, ofClient), holder: holderOf(call) })
        .catch((error: unknown) => {
          endOwn();
          throw error;
        });
      if (other) endOwn();
      // Access may have been lost during the handshake, when a review could not see the session.
      else if (snapshot.current() !== caller.snapshot) void reviews.run();
      return other ?? own;
    } finally {
      session.end();
    }
  }

  async function findOrOpen(
    call: KeptCall,
    key: string,
    newSession: () => Session,
  ): Promise<Found> {
    hasStored = true;
    const wanted = {
      key,
      callerId: call.request.caller.principal.id,
      serverId: call.target.serverId,
    };
    let stored = await store.find(wanted);
    if (typeof stored === 'object' && stored.content === undefined) {
      await remove({ id: stored.id });
      stored = undefined;
    }
    const found = stored ?? (await open(call, key, newSession()));
    if (typeof found === 'string') return FULL[found];
    if (found === undefined || 'kind' in found) return found;
    const kept = adopt(found);
    if (kept && !stored) kept.storedAt = performance.now();
    return kept ?? NO_STORE;
  }

  const mayExist = ({ catalog }: Snapshot) =>
    !isClosed && (hasStored || known.size > 0 || [...catalog.values()].some(keepsSessions));

  /** Ends the sessions of callers and servers that have lost access. An outage ends none. */
  const reviews = createSharedRuns(async () => {
    if (!mayExist(snapshot.current())) return;
    try {
      const all = await store.holders();
      hasStored = all.length > 0;
      // Another replica may have stored a session by rules that this one has yet to see.
      const current = hasStored && (await snapshot.sync());
      const holders =
        current && snapshot.isFresh() ? all.filter((each) => !mayKeep(current, each, now())) : [];
      if (holders.length > 0) await remove({ holders });
    } catch (err) {
      warn(err);
    }
  });

  /** Stores which sessions are in use, and lets go of those that another replica has ended. */
  const touches = createSharedRuns(async () => {
    const all = [...known.values()];
    if (all.length === 0) return;
    const used = all.filter(({ isUsed, calls }) => isUsed || calls > 0);
    for (const kept of used) Object.assign(kept, { isUsed: false, storedAt: performance.now() });
    const ids = (sessions: Kept[]) => sessions.map(({ id }) => id);
    const existing = await store.touch(ids(used), ids(all)).catch((error: unknown) => {
      for (const kept of used) kept.isUsed = true;
      throw error;
    });
    for (const { key, id } of all) if (!existing.has(id)) drop(key, id);
  });

  async function upkeep() {
    if (!mayExist(snapshot.current())) return;
    await touches.run();
    await remove({ idleMs });
    await reviews.run();
  }

  /** A server allows a session one stream, so of the replicas that try, one gets it. */
  async function takeOverStreams() {
    for (const stored of await store.pinged()) {
      const kept = isClosed ? undefined : adopt(stored);
      if (kept) void streams.listen(Object.assign(kept, { isPinged: true }), true);
    }
  }

  broadcast.listen((message) => {
    if (message === HANDOVER) return isClosed ? undefined : void takeOverStreams().catch(warn);
    for (const [key = '', id] of message.split(',').map((pair) => pair.split(' '))) drop(key, id);
  });
  const stopWatching = snapshot.onChange(() => void reviews.run());
  const timer = setInterval(
    () => void upkeep().catch(warn),
    Math.min(MINUTE_MS, idleMs / 4),
  ).unref();
  const started = takeOverStreams().then(reviews.run, warn);

  return {
    count: () => known.size,

    /** The call's session, or why it has none. It is nothing if the server turns out to need none. */
    find(call: KeptCall, newSession: () => Session): Kept | Promise<Found> {
      const key = keyOf(call);
      const found = known.get(key) ?? finding.get(key);
      if (found) return found;
      const pending = findOrOpen(call, key, newSession)
        .catch((err: unknown) => (warn(err), NO_STORE))
        .finally(() => finding.delete(key));
      finding.set(key, pending);
      return pending;
    },

    /** Notes that a call begins in `kept`, and gives what it should wait for first, if anything. */
    use(kept: Kept, expectsQuestions: boolean) {
      kept.isUsed = true;
      // A session that has long been idle could be ended before its next use is stored in turn.
      if (performance.now() - kept.storedAt > idleMs / 2) touches.run().catch(warn);
      return isClosed || known.get(kept.key) !== kept
        ? undefined
        : streams.listen(kept, expectsQuestions);
    },

    /** Lets go of a session that its server no longer knows. It is ended too, in case the server erred. */
    async forget({ key, id }: Kept) {
      drop(key, id);
      await remove({ id }).catch(warn);
    },

    areKeptFor: ({ servers }: Gateway, { catalog }: Snapshot) =>
      servers.some(({ serverId }) => keepsSessions(catalog.get(serverId))),

    /** Ends the sessions that belong to a client's own. */
    endClient: (caller: Admitted, session: string) => remove({ client: clientOf(caller, session) }),

    /** Sessions outlive a replica. Their streams go to the others. */
    async close() {
      isClosed = true;
      stopWatching();
      clearInterval(timer);
      const hasPinged = [...known.values()].some(({ isPinged, stream }) => isPinged && stream);
      for (const kept of known.values()) streams.close(kept);
      if (hasPinged) broadcast.send(HANDOVER);
      await Promise.all([started, reviews.finished(), touches.run().catch(warn)]);
      await Promise.race([Promise.all(ending), sleep(CLOSING_MS, undefined, { ref: false })]);
    },
  };
}

export type KeptSessions = ReturnType<typeof createKeptSessions>;
