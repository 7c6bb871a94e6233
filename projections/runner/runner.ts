import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import type { Position, Recorded } from '../../domain/events.js';
import { applyBatch, reasonOf, type Projection } from '../projection.js';
import { checkpointOf, lastEvent, readCheckpoints, type Checkpoint } from './queries.js';

const BATCH_EVENTS = 2000;
const RETRY_MS = { first: 100, most: 5000 } as const;
/** How long a request waits for the projections. */
export const CATCH_UP_MS = 10_000;

export interface RunnerOptions {
  readonly sql: Sql;
  readonly store: EventStore;
  readonly projections: readonly Projection[];
  /** How often to record that the projections hold the whole log. */
  readonly confirmEveryMs: number;
  /** Tells a database that could not answer from a handler that failed. */
  readonly isOutage: (error: unknown) => boolean;
  readonly log: Log;
}

/** The head of the log at `at` or later. A projection that reaches it is confirmed as of `at`. */
interface Mark {
  readonly head: Position;
  /** By the database's clock, so a confirmation that is slow to arrive vouches for no more. */
  readonly at: Date;
}

export interface Runner {
  /** Whether every projection reaches `position` in time. It does not wait for a halted one. */
  reach(position: Position, timeoutMs: number): Promise<boolean>;
  /** Waits until each read model that was never confirmed is current, or gives a halted one. */
  filled(): Promise<Checkpoint | undefined>;
  stop(): Promise<void>;
}

/** Lets any number of waiters sleep until it rings or their time is up. */
function createBell() {
  const waiters = new Set<() => void>();
  return {
    ring() {
      for (const wake of waiters) wake();
    },
    wait: (ms: number) =>
      new Promise<void>((resolve) => {
        const timer = setTimeout(wake, ms);
        waiters.add(wake);
        function wake() {
          clearTimeout(timer);
          waiters.delete(wake);
          resolve();
        }
      }),
  };
}

/**
 * Keeps the read models up with the log. Every replica runs one: a batch's rows and checkpoints
 * commit together under the checkpoints' locks, so each batch is applied by exactly one of them.
 * Projections at the same position share a read and a transaction; one that fails is left behind,
 * marked as halted and tried again, and never skips an event.
 */
export function startRunner(options: RunnerOptions) {
  const { sql, store, projections, confirmEveryMs, isOutage, log } = options;
  const stopping = new AbortController();
  const work = createBell();
  const progress = createBell();
  const positions = new Map<string, Position>();
  /** The key of each projection's checkpoint, which changes when an upgrade ends. */
  const keys = new Map<string, string>();
  const halts = new Map<string, { from: Position; failures: number; retryAt: number }>();
  let wanted = false;
  let markedAt = -Infinity;
  /** The oldest mark that each projection has yet to be confirmed at, so that a slow one is too. */
  const marks = new Map<string, Mark>();

  function wake() {
    wanted = true;
    work.ring();
  }

  const keysOf = (names: readonly string[]) => names.flatMap((name) => keys.get(name) ?? []);

  async function commit(group: readonly Projection[], from: Position, batch: Recorded[]) {
    const last = batch.at(-1);
    if (last === undefined) return;
    const to = last.position;
    const names = await sql.begin(async (tx) => {
      const locked = await tx<{ key: string; version: number }[]>`
        select name as key, version from projection_checkpoints
        where name = any(${keysOf(group.map(({ name }) => name))}) and position = ${from}
        order by name for update`;
      const ours = group.filter(({ name, version }) =>
        locked.some((row) => row.key === keys.get(name) && row.version === version),
      );
      for (const projection of ours) await applyBatch(tx, projection, batch);
      const moved = ours.map(({ name }) => name);
      await tx`
        update projection_checkpoints
        set position = ${to}, last_event = ${lastEvent(tx, last)}, halted = null
        where name = any(${keysOf(moved)}::text[])`;
      return moved;
    });
    for (const name of names) positions.set(name, to);
    for (const { name } of group) halts.delete(name);
  }

  async function halt({ name }: Projection, from: Position, error: unknown) {
    // A recorded halt stops gateways at once, which a passing fault of the database must not.
    if (!isOutage(error)) {
      await sql`
        update projection_checkpoints set halted = ${reasonOf(error)}
        where name = any(${keysOf([name])}) and position = ${from}`;
    }
    const failures = (halts.get(name)?.failures ?? 0) + 1;
    const delay = Math.min(RETRY_MS.first * 2 ** failures, RETRY_MS.most);
    halts.set(name, { from, failures, retryAt: performance.now() + delay });
    log.error({ err: error, projection: name, position: from }, 'A projection has halted');
  }

  async function advance(group: readonly Projection[], from: Position, batch: Recorded[]) {
    try {
      await commit(group, from, batch);
    } catch (error) {
      if (group.length > 1) for (const alone of group) await advance([alone], from, batch);
      else if (group[0]) await halt(group[0], from, error);
    }
  }

  async function takeMark() {
    const began = performance.now();
    if (began - markedAt < confirmEveryMs) return;
    const [{ at }] = await sql<[{ at: Date }]>`select clock_timestamp() as at`;
    const head = (await store.head()) ?? '';
    markedAt = began;
    const mark = { head, at };
    for (const name of positions.keys()) if (!marks.has(name)) marks.set(name, mark);
  }

  async function confirm() {
    for (const mark of new Set(marks.values())) {
      const { head, at } = mark;
      const reached = [...marks.keys()].filter(
        (name) => marks.get(name) === mark && (positions.get(name) ?? '') >= head,
      );
      if (reached.length === 0) continue;
      await sql`
        update projection_checkpoints set confirmed_at = greatest(confirmed_at, ${at})
        where name in (select name from projection_checkpoints
          where name = any(${keysOf(reached)}::text[]) and position >= ${head} order by name for update)`;
      for (const name of reached) marks.delete(name);
    }
  }

  /** Moves every projection on by one batch, the furthest first. False if there was nothing. */
  async function pass(): Promise<boolean> {
    const checkpoints = await readCheckpoints(sql);
    keys.clear();
    for (const projection of projections) {
      const checkpoint = checkpointOf(projection, checkpoints);
      if (checkpoint === undefined) continue;
      const { name, key, position } = checkpoint;
      keys.set(name, key);
      positions.set(name, position);
      if (halts.get(name)?.from !== position) halts.delete(name);
    }
    await takeMark();
    const due = projections
      .filter(({ name }) => keys.has(name))
      .filter(({ name }) => (halts.get(name)?.retryAt ?? 0) <= performance.now())
      .map((projection) => ({ projection, from: positions.get(projection.name) ?? '' }));
    let moved = false;
    for (const from of [...new Set(due.map((each) => each.from))].sort().reverse()) {
      const batch = await store.readAll(from || undefined, BATCH_EVENTS);
      if (batch.length === 0) continue;
      const group = due.filter((each) => each.from === from).map((each) => each.projection);
      await advance(group, from, batch);
      progress.ring();
      moved = true;
    }
    await confirm();
    progress.ring();
    return moved;
  }

  async function run() {
    while (!stopping.signal.aborted) {
      wanted = false;
      try {
        const moved = await pass();
        const idleMs = halts.size > 0 ? RETRY_MS.first : confirmEveryMs / 2;
        if (!moved && !wanted) await work.wait(idleMs);
      } catch (error) {
        log.error({ err: error }, 'The projections cannot reach the log or the database');
        if (!stopping.signal.aborted) await work.wait(Math.min(confirmEveryMs, 1000));
      }
    }
  }

  /** The subscription only says when to look: the checkpoints say where to read from. */
  async function listen() {
    while (!stopping.signal.aborted) {
      try {
        for await (const _ of store.follow(await store.head(), stopping.signal)) wake();
      } catch (error) {
        if (stopping.signal.aborted) return;
        log.warn({ err: error }, 'The subscription to the log has ended');
        await progress.wait(RETRY_MS.most);
      }
    }
  }

  const running = Promise.all([run(), listen()]);

  return {
    async reach(position, timeoutMs) {
      const deadline = performance.now() + timeoutMs;
      const behind = () => projections.filter(({ name }) => (positions.get(name) ?? '') < position);
      if (behind().length > 0) wake();
      while (behind().some(({ name }) => !halts.has(name)) && !stopping.signal.aborted) {
        const left = deadline - performance.now();
        if (left <= 0) break;
        await progress.wait(left);
      }
      return behind().length === 0;
    },
    async filled() {
      const empty = new Set<string>();
      for (; ; await progress.wait(RETRY_MS.first)) {
        const checkpoints = await readCheckpoints(sql);
        const own = projections.flatMap((each) => checkpointOf(each, checkpoints) ?? []);
        for (const { name, unconfirmedMs } of own) if (unconfirmedMs === null) empty.add(name);
        const behind = own.filter(
          ({ name, unconfirmedMs }) =>
            empty.has(name) && (unconfirmedMs ?? Infinity) > 2 * confirmEveryMs,
        );
        if (behind.every(({ halted }) => halted !== null)) return behind[0];
        // The runner would wait for a lost event store for good. This says so.
        await store.head();
      }
    },
    async stop() {
      stopping.abort();
      wake();
      progress.ring();
      await running;
    },
  } satisfies Runner;
}
