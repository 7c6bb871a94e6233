import type { ISql, Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import { streamCategory, type Position, type Recorded } from '../../domain/events.js';
import { health } from '../../domain/health/check.js';
import { applyBatch, reasonOf, type Projecting, type Projection } from '../projection.js';
import { together } from '../rows.js';
import { checkpointOf, lastEvent, readCheckpoints, readRebuilds } from '../runner/queries.js';
import {
  createBeside,
  homeSchema,
  inSchema,
  replaceTables,
  schemasOf,
  unlessInUse,
} from '../runner/tables.js';

/** Checks write one row a server however many there are, so they are cheapest in large batches. */
const READ_EVENTS = 20_000;
/** A batch's rows are made without a pause and held in memory, so their number is bounded. */
const MAX_WEIGHT = 4000;

/** Any event but a check makes a few rows, and as many again for each capability that it lists. */
function weightOf({ stream, data }: Recorded) {
  if (streamCategory(stream) === health.category) return 0;
  const lists = Object.values(data ?? {}).filter((field) => Array.isArray(field));
  return lists.reduce((weight, { length }) => weight + length, 1);
}

function inBatches(events: readonly Recorded[]) {
  const batches = [];
  let [start, weight] = [0, 0];
  for (const [index, event] of events.entries()) {
    const added = weightOf(event);
    if (weight > 0 && added > 0 && weight + added > MAX_WEIGHT) {
      batches.push(events.slice(start, index));
      [start, weight] = [index, 0];
    }
    weight += added;
  }
  return [...batches, events.slice(start)];
}

/** The log from `from` to at least its present head, read while what came before is used. */
export async function* batchesAfter(store: EventStore, from: Position) {
  const head = (await store.head()) ?? '';
  let reading = store.readAll(from || undefined, READ_EVENTS);
  for (let atHead = false; !atHead;) {
    const events = await reading;
    const to = events.at(-1)?.position ?? head;
    atHead = to >= head;
    if (!atHead) {
      reading = store.readAll(to, READ_EVENTS);
      reading.catch(() => undefined);
    }
    const batches = inBatches(events);
    for (const batch of batches) yield { batch, isLast: atHead && batch === batches.at(-1) };
  }
}

/** A read model, with its checkpoint's key and its schemas. A rebuild fills a second copy of it. */
interface Target extends Projection {
  readonly key: string;
  readonly live: string;
  readonly shadow: string;
}

/** Makes the empty tables, unless another replica has. */
async function begin(sql: Sql, target: Target) {
  const { key, version, shadow } = target;
  await sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set version = ${version}, position = '', events = 0
      where name = ${key} and version is distinct from ${version}`;
    if (claimed.count === 0) return;
    // A vacuum would take its share of the machine, and then hold up the swap until it ends.
    await createBeside(tx, shadow, target, false);
  });
}

/**
 * As in the runner, rows and checkpoint commit together, so a rebuild resumes after a crash. It
 * gives the position reached, or nothing if the tables were not at `from`.
 */
async function advance(sql: Sql, target: Target, from: Position, batch: Recorded[]) {
  const last = batch.at(-1);
  if (last === undefined) return from;
  return sql.begin(async (tx) => {
    const claimed = await tx`
      update projection_rebuilds set position = ${last.position},
        last_event = ${lastEvent(tx, last)}, events = events + ${batch.length},
        reached_at = ${last.metadata.at}
      where name = ${target.key} and version = ${target.version} and position = ${from}
      returning set_config('search_path', quote_ident(${target.shadow}), true),
        set_config('synchronous_commit', 'off', true)`;
    if (claimed.count === 0) return undefined;
    await applyBatch(tx, target, batch);
    return last.position;
  });
}

/** Puts the new tables in place of the live ones, provided that they hold all that those do. */
async function swap(sql: Sql, { name, key, version, tables, live, shadow }: Target) {
  const old = inSchema(live, Object.keys(tables));
  await unlessInUse(sql, old, async (tx) => {
    const ready = await tx`
      select from projection_checkpoints c join projection_rebuilds r using (name)
      where name = ${key} and c.version = ${version} and r.position >= c.position for update`;
    if (ready.length === 0) return;
    await replaceTables(tx, old, inSchema(shadow, Object.keys(tables)), live);
    await tx`
      update projection_checkpoints c set position = r.position, last_event = r.last_event,
        generation = generation + 1, halted = null
      from projection_rebuilds r where c.name = ${key} and r.name = ${key}`;
    await tx`delete from finished_rebuilds where name = ${name}`;
    await tx`
      with ended as (delete from projection_rebuilds where name = ${key} returning *)
      insert into finished_rebuilds select ${name}, events, requested_at from ended`;
  });
}

/** Each worker takes a connection, and the rest of the pool is left to withdrawals and requests. */
const AT_ONCE = 4;

/** Asks for read models to be rebuilt. One that is under way goes on; one that failed resumes. */
export async function requestRebuild(sql: ISql, names: readonly string[]) {
  await sql`
    insert into projection_rebuilds (name)
    select key from (${readCheckpoints(sql)}) c where name = any(${names}::text[])
    on conflict (name) do update set error = null`;
}

async function fail({ sql, isOutage }: Projecting, { key }: Target, error: unknown) {
  if (isOutage(error)) throw error;
  await sql`update projection_rebuilds set error = ${reasonOf(error)} where name = ${key}`;
}

/** Gives `batch` itself if all of it is new, since projections share their work on one array. */
const after = (position: Position, batch: Recorded[]) =>
  batch[0] && batch[0].position > position
    ? batch
    : batch.filter((event) => event.position > position);

/**
 * Takes each of `wanted` to the head, on one reading of the log. None waits for the others to end a
 * batch, so this process works on the next while the database works on the last. One that fails, or
 * that another replica has moved on, drops out.
 */
async function catchUp(
  options: Projecting,
  wanted: readonly { projection: Target; position: Position }[],
  signal: AbortSignal,
) {
  const { sql, store } = options;
  const positions = new Map(wanted.map(({ projection, position }) => [projection, position]));
  const turns = new Map<Target, Promise<void>>();

  async function take(projection: Target, batch: Recorded[], isLast: boolean) {
    const from = positions.get(projection);
    if (from === undefined || signal.aborted) return;
    try {
      const to = await advance(sql, projection, from, after(from, batch));
      if (to === undefined) return void positions.delete(projection);
      positions.set(projection, to);
      if (isLast) await swap(sql, projection);
    } catch (error) {
      positions.delete(projection);
      await fail(options, projection, error);
    }
  }

  async function* steps() {
    const [from = ''] = [...positions.values()].sort();
    for await (const { batch, isLast } of batchesAfter(store, from)) {
      if (positions.size === 0 || signal.aborted) return;
      for (const projection of positions.keys()) yield { projection, batch, isLast };
    }
  }

  const waiting = steps();
  async function work() {
    for await (const { projection, batch, isLast } of waiting) {
      const earlier = turns.get(projection) ?? Promise.resolve();
      const turn = earlier.then(() => take(projection, batch, isLast));
      turns.set(projection, turn);
      await turn;
    }
  }
  await together(...Array.from({ length: AT_ONCE }, () => work));
}

/**
 * Builds what has been asked for beside the live tables, which go on being served and kept up, and
 * swaps each in when it has caught up. One whose handler fails stops and says why. An outage is
 * thrown, and the next run goes on from where this one was.
 */
export async function runRebuilds(options: Projecting, signal: AbortSignal) {
  const { sql, projections } = options;
  while (!signal.aborted) {
    const rebuilds = (await readRebuilds(sql)).filter(({ error }) => error === null);
    const checkpoints = await readCheckpoints(sql);
    const home = await homeSchema(sql);
    const wanted = projections.flatMap((each) => {
      const key = checkpointOf(each, checkpoints)?.key ?? '';
      const projection = { ...each, key, ...schemasOf(key, home) };
      return rebuilds.filter(({ name }) => name === key).map((row) => ({ ...row, projection }));
    });
    if (wanted.length === 0) return;
    const fresh = wanted.filter(({ version, projection }) => version !== projection.version);
    for (const { projection } of fresh) {
      await begin(sql, projection).catch((error: unknown) => fail(options, projection, error));
    }
    if (fresh.length === 0) await catchUp(options, wanted, signal);
  }
}
