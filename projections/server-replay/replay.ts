import type { ISql } from 'postgres';
import { canonical } from '../../domain/canonical.js';
import { streamId, type Recorded } from '../../domain/events.js';
import { capabilitiesTouched, type Capability } from '../../domain/server/capability-state.js';
import type { ServerEvent } from '../../domain/server/events.js';
import { servers } from '../../domain/server/server.js';
import { eventsIn } from '../batch.js';
import { findRows, together, upsertRows, type Row } from '../rows.js';
import { latestSteps, stepsFrom, type CapabilityStep, type Stored } from './steps.js';
import { rowKey } from './tables.js';

type Events = readonly Recorded<ServerEvent>[];

/** Loads the servers that `events` concern, each with only the capabilities that they touch. */
async function load(tx: ISql, prefix: string, events: Events): Promise<Stored> {
  const slugs = [...new Set(events.map(({ stream }) => streamId(stream)))];
  const known = await tx<{ id: string; slug: string; state: string }[]>`
    select id, slug, state from ${tx(`${prefix}_servers`)}
    where slug = any(${slugs}) and not deleted order by slug`;
  const ids = new Map(known.map(({ slug, id }) => [slug, id]));
  const whole = new Set<string>();
  const named = new Map<string, Set<string>>();
  for (const event of events) {
    const id = ids.get(streamId(event.stream));
    if (id === undefined) continue;
    const touched = capabilitiesTouched(event);
    if (touched === 'all') whole.add(id);
    else for (const key of touched) named.set(id, (named.get(id) ?? new Set()).add(key));
  }
  const [table, output] = [`${prefix}_capabilities`, 'server_id as id, key, state'];
  const find = (keys: Row[]) => findRows<Stored['capabilities'][number]>(tx, table, output, keys);
  const namedKeys = [...named].flatMap(([id, keys]) =>
    Array.from(keys, (key) => ({ server_id: id, key: rowKey(key) })),
  );
  const found = await together(
    () => find(Array.from(whole, (id) => ({ server_id: id }))),
    () => find(namedKeys),
  );
  return { servers: known, capabilities: found.flat() };
}

function fold(stored: Stored, events: Events) {
  const steps = stepsFrom(stored, events);
  const serverRows = latestSteps(steps).map(({ server, deleted, event }) => {
    const { id, slug, team, status } = server;
    const { revision } = event;
    return { id, slug, team, status, deleted, revision, state: canonical(server) };
  });
  const latest = new Map<string, Map<string, CapabilityStep>>();
  for (const { server, capabilities } of steps) {
    const own = latest.get(server.id) ?? new Map<string, CapabilityStep>();
    latest.set(server.id, own);
    for (const each of capabilities) own.set(each.key, each);
  }
  return { stored, steps, serverRows, latest };
}

const folds = new WeakMap<Events, ReturnType<typeof fold>>();

const isSame = (a: Stored['servers'], b: Stored['servers']) =>
  a.length === b.length && a.every(({ id, state }, i) => id === b[i]?.id && state === b[i].state);

/** Projections share a fold only if their own tables gave them the same to start from. */
function sharedFold(stored: Stored, events: Events) {
  const done = folds.get(events);
  const fits =
    done &&
    isSame(done.stored.servers, stored.servers) &&
    isSame(done.stored.capabilities, stored.capabilities);
  const result = fits ? done : fold(stored, events);
  folds.set(events, result);
  return result;
}

/** Folds a batch into `serverTables(prefix)`. `columnsOf` fills the columns that those were given. */
export async function replayServers(
  tx: ISql,
  prefix: string,
  batch: readonly Recorded[],
  columnsOf?: (capability: Capability) => Row,
) {
  const events = eventsIn(servers, batch);
  if (events.length === 0) return [];
  const { steps, serverRows, latest } = sharedFold(await load(tx, prefix, events), events);
  const capabilityRows = [...latest].flatMap(([server_id, own]) =>
    Array.from(own.values(), ({ key, state, after }) => ({
      server_id,
      key,
      state,
      ...columnsOf?.(after),
    })),
  );
  await together(
    () => upsertRows(tx, `${prefix}_servers`, ['id'], serverRows),
    () => upsertRows(tx, `${prefix}_capabilities`, ['server_id', 'key'], capabilityRows),
  );
  return steps;
}
