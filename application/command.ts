import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import {
  streamOf,
  SYSTEM_ACTOR,
  type Aggregate,
  type Event,
  type Position,
  type Recorded,
} from '../domain/events.js';
import { conflict, diskFull, Refusal } from '../domain/refusal.js';
import { eventsOf, versionToWrite } from '../domain/upcast.js';
import { concurrently } from './concurrently.js';
import {
  appendSize,
  MAX_APPEND_BYTES,
  NO_STREAM,
  RevisionConflict,
  type EventStore,
  type NewEvent,
} from './ports/event-store.js';
import type { ReadModels } from './ports/read-models.js';

const MAX_ATTEMPTS = 12;
const RETRY_STEP_MS = 10;
const CACHED_STREAMS = 5000;
const LOT = { run: 50, atOnce: 4 } as const;

/** Who asks, and in which request. */
export interface Command {
  readonly actor: string;
  readonly requestId: string;
  /** Set when its events are stored but the read models had not caught up in time. */
  lagging?: true;
  /** Nobody waits to read its outcome, so it waits only for what gateways serve. */
  readonly isUnattended?: true;
}

export const systemCommand = (): Command => ({ actor: SYSTEM_ACTOR, requestId: randomUUID() });

export interface Loaded<State> {
  readonly state: State;
  readonly revision: number;
  readonly position?: Position;
}

export interface ExecuteOptions {
  /** Each event is true without those after it, so they may take several appends. */
  readonly divisible?: boolean;
}

export type Commands = ReturnType<typeof createCommands>;

/** Splits events into runs that each fit one append. */
function appendable<E extends NewEvent>(events: readonly E[]): E[][] {
  const runs: E[][] = [];
  let bytes = Infinity;
  for (const event of events) {
    const size = appendSize(event);
    bytes += size;
    if (bytes >= MAX_APPEND_BYTES) {
      runs.push([]);
      bytes = size;
    }
    runs.at(-1)?.push(event);
  }
  return runs;
}

function stamp<State, E extends Event>(
  { actor, requestId }: Command,
  aggregate: Aggregate<State, E>,
  state: State,
  events: readonly E[],
): (E & NewEvent)[] {
  const metadata = { actor, at: new Date().toISOString(), requestId };
  return events.map(({ bySystem, ...event }) => ({
    ...(event as E),
    id: randomUUID(),
    metadata: {
      version: versionToWrite(aggregate, event),
      ...metadata,
      ...(bySystem && { actor: SYSTEM_ACTOR }),
      audit: aggregate.audit(event as E, state, events[0]),
    },
  }));
}

/** State never changes without an audit entry. */
function audited<E extends NewEvent>(events: readonly E[]) {
  const silent = events.find(({ metadata }) => metadata.audit === undefined);
  if (silent) throw new Error(`${silent.type} would change state without an audit entry.`);
  return events;
}

/** Repeats `attempt` while another writer gets in first, a bounded number of times. */
async function optimistically<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; tries <= MAX_ATTEMPTS; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof RevisionConflict)) throw error;
      await sleep(Math.random() * tries * RETRY_STEP_MS);
    }
  }
  throw conflict('busy', 'Too many others are changing this at once. Try again.');
}

/**
 * The one way in which events are written. While the disk `isOnReserve`, nothing new is made, so
 * that what room is left goes to withdrawals, revocations and other changes to what exists.
 */
export function createCommands(
  store: EventStore,
  readModels: ReadModels,
  isOnReserve = () => false,
) {
  // A cached state is only a place to resume from: every load reads what came after it.
  const cache = new LRUCache<string, Loaded<unknown>>({ max: CACHED_STREAMS });

  async function load<State, E extends Event>(aggregate: Aggregate<State, E>, id: string) {
    const stream = streamOf(aggregate, id);
    const cached = cache.get(stream) as Loaded<State> | undefined;
    let loaded = cached ?? { state: aggregate.initial, revision: NO_STREAM };
    for await (const batch of store.readStream(stream, loaded.revision + 1)) {
      const state = aggregate.fold(loaded.state, eventsOf(aggregate, batch));
      const last = batch.at(-1);
      if (last) loaded = { state, revision: last.revision, position: last.position };
    }
    cache.set(stream, loaded);
    return loaded;
  }

  async function settle(command: Command, position: Position | undefined) {
    if (position === undefined) return;
    const catchUp = command.isUnattended ? 'catchUpServing' : 'catchUp';
    if (!(await readModels[catchUp](position))) command.lagging = true;
  }

  /**
   * Loads a stream, decides, and appends at the revision that was loaded; on a conflict it starts
   * again, so `decide` must be pure. It resolves once reads show the outcome, even if that was
   * another writer's doing, or marks the command as lagging. `before` is the state decided on.
   */
  async function execute<State, E extends Event>(
    command: Command,
    aggregate: Aggregate<State, E>,
    id: string,
    decide: (state: State) => readonly E[],
    { divisible = false }: ExecuteOptions = {},
  ) {
    const stream = streamOf(aggregate, id);
    const executed = await optimistically(async () => {
      let loaded = await load(aggregate, id);
      const before = loaded.state;
      const events = decide(before);
      if (events.length > 0 && loaded.revision === NO_STREAM && isOnReserve()) {
        throw diskFull('Nothing new can be made until there is room.');
      }
      const runs = appendable(audited(stamp(command, aggregate, before, events)));
      if (runs.length > 1 && !divisible) {
        throw new Refusal('too_large', 'too_large', 'That is too much to record in one step.');
      }
      for (const run of runs) {
        const place = await store.append(stream, loaded.revision, run);
        loaded = { ...place, state: aggregate.fold(loaded.state, run) };
        cache.set(stream, loaded);
      }
      return { ...loaded, before, events };
    });
    await settle(command, executed.position);
    return executed;
  }

  /** The last event of a stream, without loading the stream. */
  async function last<State, E extends Event>(aggregate: Aggregate<State, E>, id: string) {
    const stored = await store.readLast(streamOf(aggregate, id));
    return eventsOf(aggregate, stored ? [stored] : []).at(0);
  }

  /**
   * Adds a fact that no decision depends on to the end of a stream, without loading the stream. It
   * may be given as a function of the stream's last event, which can also decline to add one.
   * A fact that is `shownBy` one projection alone waits for no other, nor do gateways wait for it.
   */
  async function record<State, E extends Event>(
    command: Command,
    aggregate: Aggregate<State, E>,
    id: string,
    fact: E | ((last: Recorded<E> | undefined) => E | undefined),
    { shownBy }: { readonly shownBy?: string } = {},
  ): Promise<void> {
    const stream = streamOf(aggregate, id);
    const place = await optimistically(async () => {
      const before = await last(aggregate, id);
      const event = typeof fact === 'function' ? fact(before) : fact;
      if (event === undefined) return undefined;
      const events = stamp(command, aggregate, aggregate.initial, [event]);
      return store.append(stream, before?.revision ?? NO_STREAM, events);
    });
    if (shownBy === undefined) return settle(command, place?.position);
    if (place === undefined || command.isUnattended) return;
    if (!(await readModels.keepPace(place.position, shownBy))) command.lagging = true;
  }

  /** Writes the only event of a stream, unless it is there. It does not wait for the reads. */
  async function recordOnce<E extends Event>(
    command: Command,
    aggregate: Aggregate<undefined, E>,
    id: string,
    event: E,
  ): Promise<void> {
    const events = stamp(command, aggregate, undefined, [event]);
    await store.append(streamOf(aggregate, id), NO_STREAM, events).catch((error: unknown) => {
      if (!(error instanceof RevisionConflict)) throw error;
    });
  }

  /** Goes no faster than the projections, so that no withdrawal queues behind a large lot. */
  async function recordEachOnce<E extends Event>(
    command: Command,
    aggregate: Aggregate<undefined, E>,
    lot: readonly (readonly [id: string, event: () => E])[],
  ): Promise<void> {
    for (let from = 0; from < lot.length; from += LOT.run) {
      if (from > 0) await readModels.keepPace((await store.head()) ?? '');
      await concurrently(lot.slice(from, from + LOT.run), LOT.atOnce, ([id, event]) =>
        recordOnce(command, aggregate, id, event()),
      );
    }
  }

  return { load, last, execute, record, recordOnce, recordEachOnce };
}
