import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import type { Position, Recorded } from '../../domain/events.js';
import { applyBatch, reasonOf, type Projection } from '../projection.js';
import { createBell } from './bell.js';
import { isBuiltBy, readCheckpoints } from './queries.js';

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
  stop(): Promise<void>;
}

/**
 * Keeps the read models up with the log. Every replica runs one: a batch's rows and checkpoints
 * commit together under the checkpoints' locks, so each batch is applied by exactly one of them.
 * Projections at the same position share a read and a transaction; one that fails is left behind,
 * marked as halted and tried again, and never skips an event.
 */
export function startRunner({ sql, store, projections, confirmEveryMs, log }: RunnerOptions) {
  const stopping = new AbortController();
  const work = createBell();
  const progress = createBell();
  const positions = new Map<string, Position>();
  const halts = new Map<string, { failures: number; retryAt: number }>();
  let wanted = false;
  let markedAt = -Infinity;
  /** The oldest mark that each projection has yet to be confirmed at, so that a slow one is too. */
  const marks = new Map<string, Mark>();

  function wake() {
    wanted = true;
    work.ring();
  }

  async function commit(group: readonly Projection[], from: Position, batch: Recorded[]) {
    const to = batch.at(-1)?.position ?? from;
    const names = await sql.begin(async (tx) => {
      const locked = await tx<{ name: string; version: number }[]>`
        select name, version from projection_checkpoints
        where name = any(${group.map(({ name }) => name)}) and position = ${from}
        order by name for update`;
      const ours = group.filter((projection) => isBuiltBy(projection, locked));
      for (const projection of ours) await applyBatch(tx, projection, batch);
      const moved = ours.map(({ name }) => name);
      await tx`
        update projection_checkpoints set position = ${to}, halted = null
        where name = any(${moved}::text[])`;
      return moved;
    });
    for (const name of names) positions.set(name, to);
    for (const { name } of group) halts.delete(name);
  }

  async function halt({ name }: Projection, from: Position, error: unknown) {
    await sql`
      update projection_checkpoints set halted = ${reasonOf(error)}
      where name = ${name} and position = ${from}`;
    const failures = (halts.get(name)?.failures ?? 0) + 1;
    const delay = Math.min(RETRY_MS.first * 2 ** failures, RETRY_MS.most);
    halts.set(name, { failures, retryAt: performance.now() + delay });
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
    if ([...positions.values()].some((position) => position > head)) {
      throw new Error('The log ends before what was built from it. Has it been replaced?');
    }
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
          where name = any(${reached}) and position >= ${head} order by name for update)`;
      for (const name of reached) marks.delete(name);
    }
  }

  /** Moves every projection on by one batch, the furthest first. False if there was nothing. */
  async function pass(): Promise<boolean> {
    const checkpoints = await readCheckpoints(sql);
    for (const { name, position, halted } of checkpoints) {
      if (projections.some((projection) => projection.name === name)) positions.set(name, position);
      if (halted === null) halts.delete(name);
    }
    await takeMark();
    const due = projections
      .filter((projection) => isBuiltBy(projection, checkpoints))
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
    async stop() {
      stopping.abort();
      wake();
      progress.ring();
      await running;
    },
  } satisfies Runner;
}
