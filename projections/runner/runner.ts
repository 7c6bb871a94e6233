import type { Log } from '../../application/ports/log.js';
import { createBell } from '../../domain/bell.js';
import type { Position, Recorded } from '../../domain/events.js';
import { applyBatch, reasonOf, type Projecting, type Projection } from '../projection.js';
import { checkpointOf, lastEvent, readCheckpoints } from './queries.js';

const BATCH_EVENTS = 2000;
const RETRY_MS = { first: 100, most: 5000 } as const;
/** How long a request waits for the projections. */
export const CATCH_UP_MS = 10_000;

interface RunnerOptions extends Projecting {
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

/** What this runner knows of one projection. */
interface Follower {
  readonly projection: Projection;
  /** The key of its checkpoint, which changes when an upgrade ends. Empty while it has none. */
  key: string;
  position: Position;
  halt?: { from: Position; failures: number; retryAt: number } | undefined;
  /** The oldest mark that it has yet to be confirmed at, so that a slow one is confirmed too. */
  mark?: Mark | undefined;
}

export type Runner = ReturnType<typeof startRunner>;

const keysOf = (followers: readonly Follower[]) => followers.map(({ key }) => key);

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
  const followers = projections.map((projection): Follower => ({
    projection,
    key: '',
    position: '',
  }));
  let markedAt = -Infinity;

  async function commit(group: readonly Follower[], from: Position, batch: Recorded[]) {
    const last = batch.at(-1);
    if (last === undefined) return;
    const to = last.position;
    const moved = await sql.begin(async (tx) => {
      const locked = await tx<{ key: string; version: number }[]>`
        select name as key, version from projection_checkpoints
        where name = any(${keysOf(group)}) and position = ${from} order by name for update`;
      const ours = group.filter(({ key, projection }) =>
        locked.some((row) => row.key === key && row.version === projection.version),
      );
      for (const { projection } of ours) await applyBatch(tx, projection, batch);
      await tx`
        update projection_checkpoints
        set position = ${to}, last_event = ${lastEvent(tx, last)}, halted = null
        where name = any(${keysOf(ours)}::text[])`;
      return ours;
    });
    for (const follower of moved) follower.position = to;
    for (const follower of group) follower.halt = undefined;
  }

  async function halt(follower: Follower, from: Position, err: unknown) {
    // A recorded halt stops gateways at once, which a passing fault of the database must not.
    if (!isOutage(err)) {
      await sql`
        update projection_checkpoints set halted = ${reasonOf(err)}
        where name = ${follower.key} and position = ${from}`;
    }
    const failures = (follower.halt?.failures ?? 0) + 1;
    const delay = Math.min(RETRY_MS.first * 2 ** failures, RETRY_MS.most);
    follower.halt = { from, failures, retryAt: performance.now() + delay };
    const projection = follower.projection.name;
    log.error({ err, projection, position: from }, 'A projection has halted');
  }

  async function advance(group: readonly Follower[], from: Position, batch: Recorded[]) {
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
    const mark = { at, head: (await store.head()) ?? '' };
    markedAt = began;
    for (const follower of followers) follower.mark ??= mark;
  }

  async function confirm() {
    for (const mark of new Set(followers.flatMap((each) => each.mark ?? []))) {
      const { head, at } = mark;
      const reached = followers.filter((each) => each.mark === mark && each.position >= head);
      if (reached.length === 0) continue;
      await sql`
        update projection_checkpoints set confirmed_at = case
          when confirmed_at between ${at} and clock_timestamp() then confirmed_at else ${at} end
        where name in (select name from projection_checkpoints
          where name = any(${keysOf(reached)}::text[]) and position >= ${head} order by name for update)`;
      for (const follower of reached) follower.mark = undefined;
    }
  }

  /** Moves every projection on by one batch, the furthest first, and says whether any moved. */
  async function pass(): Promise<boolean> {
    const checkpoints = await readCheckpoints(sql);
    for (const follower of followers) {
      const checkpoint = checkpointOf(follower.projection, checkpoints);
      follower.key = checkpoint?.key ?? '';
      follower.position = checkpoint?.position ?? follower.position;
      if (follower.halt?.from !== follower.position) follower.halt = undefined;
    }
    await takeMark();
    const due = followers.filter(
      (each) => each.key && (each.halt?.retryAt ?? 0) <= performance.now(),
    );
    let moved = false;
    for (const from of [...new Set(due.map(({ position }) => position))].sort().reverse()) {
      const batch = await store.readAll(from || undefined, BATCH_EVENTS);
      if (batch.length === 0) continue;
      const group = due.filter(({ position }) => position === from);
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
      const waitForWork = work.listen();
      try {
        if (await pass()) continue;
        await waitForWork(
          followers.some((each) => each.halt) ? RETRY_MS.first : confirmEveryMs / 2,
        );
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
        for await (const _ of store.follow(await store.head(), stopping.signal)) work.ring();
      } catch (error) {
        if (stopping.signal.aborted) return;
        log.warn({ err: error }, 'The subscription to the log has ended');
        await progress.wait(RETRY_MS.most);
      }
    }
  }

  const running = Promise.all([run(), listen()]);

  return {
    /** How far every projection that is running is known to have come. */
    position: () =>
      followers
        .filter(({ key, halt }) => key && !halt)
        .map(({ position }) => position)
        .sort()[0] ?? '',
    /** Whether every projection, or each `named`, reaches `position` in time or before it halts. */
    async reach(position: Position, timeoutMs: number, named?: readonly string[]) {
      const deadline = performance.now() + timeoutMs;
      const awaited = followers.filter(
        ({ projection }) => named?.includes(projection.name) ?? true,
      );
      const behind = () => awaited.filter((each) => each.position < position);
      if (behind().length > 0) work.ring();
      while (behind().some((each) => !each.halt) && !stopping.signal.aborted) {
        const left = deadline - performance.now();
        if (left <= 0) break;
        await progress.wait(left);
      }
      return behind().length === 0;
    },
    /** Waits until each read model that was never confirmed is current, or gives a halted one. */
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
        // This throws if the event store is lost, for which the runner would wait for good.
        await store.head();
      }
    },
    async stop() {
      stopping.abort();
      work.ring();
      progress.ring();
      await running;
    },
  };
}
