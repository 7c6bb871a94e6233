import { hash } from 'node:crypto';
import canonical from 'fast-json-stable-stringify';
import type { ISql } from 'postgres';
import { capabilityKey } from '../domain/capability/capability.js';
import { streamId, type Recorded } from '../domain/events.js';
import {
  capabilitiesTouched,
  capabilityStatus,
  evolveCapability,
  type Capability,
} from '../domain/server/capability-state.js';
import type { ServerEvent } from '../domain/server/events.js';
import { evolveServer, servers, type Server } from '../domain/server/server.js';
import { eventsIn } from './batch.js';
import { findRows, parseState, upsertRows, type Row } from './rows.js';

/** What one event did to a server. */
export interface ServerStep {
  readonly event: Recorded<ServerEvent>;
  readonly before: Server | undefined;
  /** After the event, or as it last was if the event deletes it. */
  readonly server: Server;
  readonly deleted: boolean;
  readonly capabilities: readonly {
    key: string;
    before: Capability | undefined;
    after: Capability;
  }[];
}

/** A name can be longer than an index entry may be, so rows are keyed by a hash. */
export const rowKey = (key: string) => hash('sha256', key, 'base64url').slice(0, 22);

/** The same text however the state was arrived at, at a fraction of the cost of sorting keys. */
export function capabilityText(capability: Capability) {
  const { kind, name, fingerprint, invalid, gone, approved, changes, rejection } = capability;
  const ordered = { kind, name, fingerprint, invalid, gone, approved, changes, rejection };
  return JSON.stringify(ordered satisfies Record<keyof Capability, unknown>);
}

/** The tables in which a projection keeps its own copy of the servers' state. */
export const serverTables = (prefix: string) => ({
  [`${prefix}_servers`]: `
    id text collate "C" primary key, slug text collate "C" not null, team text not null, status text not null,
    deleted boolean not null, revision bigint not null, state text not null`,
  [`${prefix}_capabilities`]: `
    server_id text collate "C", key text collate "C", kind text collate "C" not null,
    name text collate "C" not null, fingerprint text not null, status text not null,
    state text not null, primary key (server_id, key)`,
});

export const serverIndexes = (prefix: string) => [`${prefix}_servers (slug)`];

type Events = readonly Recorded<ServerEvent>[];

interface Working {
  server: Server | undefined;
  capabilities: Map<string, Capability>;
}

/** The stored states of servers and of capabilities, as text. */
type Stored = Record<'servers' | 'capabilities', readonly { id: string; state: string }[]>;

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
  const find = (keys: Row[]) =>
    findRows<{ id: string; state: string }>(
      tx,
      `${prefix}_capabilities`,
      'server_id as id, state',
      keys,
    );
  const capabilities = [
    ...(await find(Array.from(whole, (id) => ({ server_id: id })))),
    ...(await find(
      [...named].flatMap(([id, keys]) =>
        Array.from(keys, (key) => ({ server_id: id, key: rowKey(key) })),
      ),
    )),
  ];
  return { servers: known, capabilities };
}

function workingBySlug(stored: Stored) {
  const byId = new Map(stored.servers.map(({ id }) => [id, new Map<string, Capability>()]));
  for (const row of stored.capabilities) {
    const capability = parseState<Capability>(row);
    byId.get(row.id)?.set(capabilityKey(capability), capability);
  }
  return new Map<string, Working>(
    stored.servers
      .map(parseState<Server>)
      .map((server) => [server.slug, { server, capabilities: byId.get(server.id) ?? new Map() }]),
  );
}

function step(working: Working, event: Recorded<ServerEvent>): ServerStep {
  const before = working.server;
  working.server = evolveServer(before, event);
  const server = working.server ?? before;
  if (server === undefined) throw new Error(`${event.type} in ${event.stream} has no server.`);
  if (working.server === undefined) working.capabilities = new Map();
  const touched = capabilitiesTouched(event);
  const keys = touched === 'all' ? [...working.capabilities.keys()] : touched;
  const capabilities = keys.flatMap((key) => {
    const known = working.capabilities.get(key);
    const after = evolveCapability(known, event);
    if (after === undefined || after === known) return [];
    working.capabilities.set(key, after);
    return [{ key, before: known, after }];
  });
  return { event, before, server, deleted: working.server === undefined, capabilities };
}

function rowsAfter(steps: readonly ServerStep[]) {
  const serverRows = latestSteps(steps).map(({ server, deleted, event }) => {
    const { id, slug, team, status } = server;
    const { revision } = event;
    return { id, slug, team, status, deleted, revision, state: canonical(server) };
  });
  const latest = new Map<string, Map<string, Capability>>();
  for (const { server, capabilities } of steps) {
    const own = latest.get(server.id) ?? new Map<string, Capability>();
    latest.set(server.id, own);
    for (const { key, after } of capabilities) own.set(key, after);
  }
  const capabilityRows = [...latest].flatMap(([id, own]) =>
    Array.from(own, ([key, capability]) => ({
      server_id: id,
      key: rowKey(key),
      kind: capability.kind,
      name: capability.name,
      fingerprint: capability.fingerprint,
      status: capabilityStatus(capability),
      state: capabilityText(capability),
    })),
  );
  return { serverRows, capabilityRows };
}

/** The last step of each server. */
export const latestSteps = (steps: readonly ServerStep[]) => [
  ...new Map(steps.map((each) => [each.server.id, each])).values(),
];

function fold(stored: Stored, events: Events) {
  const bySlug = workingBySlug(stored);
  const steps: readonly ServerStep[] = events.map((event) => {
    const slug = streamId(event.stream);
    const working = bySlug.get(slug) ?? { server: undefined, capabilities: new Map() };
    bySlug.set(slug, working);
    return step(working, event);
  });
  return { stored, steps, ...rowsAfter(steps) };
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

/** Folds a batch into the tables of `serverTables(prefix)` with the domain's own rules. */
export async function replayServers(tx: ISql, prefix: string, batch: readonly Recorded[]) {
  const events = eventsIn(servers, batch);
  if (events.length === 0) return [];
  const { steps, serverRows, capabilityRows } = sharedFold(await load(tx, prefix, events), events);
  await upsertRows(tx, `${prefix}_servers`, ['id'], serverRows);
  await upsertRows(tx, `${prefix}_capabilities`, ['server_id', 'key'], capabilityRows);
  return steps;
}

/** Whether a step leaves everything as it was, but for the time of the last reading. */
export const isQuiet = ({ event }: ServerStep) =>
  event.type === 'RefreshCompleted' || event.type === 'RefreshFailed';
