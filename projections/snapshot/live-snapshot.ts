import type { Sql } from 'postgres';
import type { Log } from '../../application/ports/log.js';
import type { Profiles } from '../../application/ports/profiles.js';
import type { LiveSnapshot, ServedServer, Snapshot } from '../../application/ports/snapshot.js';
import { NO_ACCESS } from '../../domain/access/access-states.js';
import { withChanges } from '../../domain/changes.js';
import type { Position } from '../../domain/events.js';
import type { Server } from '../../domain/server/server.js';
import { createSharedRuns } from '../../domain/shared-runs.js';
import { readAccessChanges, withAccessChanges } from '../access/load.js';
import { accessProjection } from '../access/projection.js';
import { loadCatalogChanges } from '../approved-catalog/load.js';
import { approvedCatalog } from '../approved-catalog/projection.js';
import type { Projection } from '../projection.js';
import { checkpointOf, readCheckpoints, type Checkpoint } from '../runner/queries.js';

interface SnapshotOptions {
  readonly sql: Sql;
  readonly profiles: Profiles;
  readonly headerValue: (server: Server) => Promise<string | undefined>;
  readonly pollMs: number;
  readonly maxStalenessMs: number;
  readonly log: Log;
}

export interface RunningSnapshot extends LiveSnapshot {
  /** The snapshot is not fresh until it holds everything up to `position`. */
  markStaleUntil(position: Position): void;
  /** A closed snapshot is not fresh, whatever it holds. */
  setClosed(isClosed: boolean): void;
  stop(): Promise<void>;
}

type Place = Pick<Checkpoint, 'position' | 'generation'>;

const NOWHERE: Place = { position: '', generation: -1 };
const EMPTY: Snapshot = { access: NO_ACCESS, catalog: new Map() };

const samePlace = (a: Place, b: Place) =>
  a.position === b.position && a.generation === b.generation;

function placesIn(checkpoints: readonly Checkpoint[]) {
  const of = (projection: Projection) => {
    const found = checkpointOf(projection, checkpoints);
    if (found === undefined) throw new Error(`This release has not built ${projection.name}.`);
    return found;
  };
  return { catalog: of(approvedCatalog), access: of(accessProjection) };
}

/** Follows approved-catalog and access in the database. It never reads the log. */
export function startSnapshot(options: SnapshotOptions): RunningSnapshot {
  const { sql, profiles, headerValue, pollMs, maxStalenessMs, log } = options;
  const listeners = new Set<(snapshot: Snapshot) => void>();
  const confirmations = new Map<string, { stamp: number | undefined; time: number }>();
  let snapshot = EMPTY;
  let held = { catalog: NOWHERE, access: NOWHERE };
  /** The snapshot holds no credential that had expired by this time. */
  let sweptAt = 0;
  let required: Position = '';
  let freshUntil = -Infinity;
  let isClosed = false;

  /** A read model that is being filled again would bring back what has been withdrawn since. */
  const isBehind = (places: typeof held) =>
    places.catalog.position < held.catalog.position ||
    places.access.position < held.access.position;

  function publish(next: Snapshot) {
    if (next.catalog === snapshot.catalog && next.access === snapshot.access) return;
    snapshot = next;
    for (const listener of listeners) listener(snapshot);
  }

  async function sweep(now: number) {
    const access = await withAccessChanges(snapshot.access, [], profiles, now);
    sweptAt = now;
    publish({ ...snapshot, access });
  }

  async function load(now: number) {
    const read = await sql.begin('isolation level repeatable read read only', async (tx) => {
      // Taken before the first read, so that a rebuild cannot swap tables in under it.
      await tx`lock table catalog_changes, access_states, access_credentials in access share mode`;
      const places = placesIn(await readCheckpoints(tx));
      if (isBehind(places)) return undefined;
      // What has been rebuilt is loaded whole, since it may mend what is held.
      const from = <Part extends keyof Snapshot>(part: Part) =>
        places[part].generation === held[part].generation
          ? { base: snapshot[part], since: held[part].position }
          : { base: EMPTY[part], since: NOWHERE.position };
      const [catalog, access] = [from('catalog'), from('access')];
      return {
        places,
        base: { catalog: catalog.base, access: access.base },
        servers: await loadCatalogChanges(tx, catalog.since, catalog.base),
        states: await readAccessChanges(
          tx,
          { position: access.since, time: sweptAt },
          { position: places.access.position, time: now },
        ),
      };
    });
    if (read === undefined) return;
    const servers: [string, ServedServer | undefined][] = [];
    for (const [id, served] of read.servers) {
      servers.push([id, served && { ...served, headerValue: await headerValue(served.server) }]);
    }
    const catalog = withChanges<ServedServer>(read.base.catalog, servers);
    const access = await withAccessChanges(read.base.access, read.states, profiles, now);
    [held, sweptAt] = [read.places, now];
    publish({ access, catalog });
  }

  /**
   * When a read model last held the whole log, by the monotonic clock. Each confirmation is dated
   * when it is first seen, so that no change of the database's clock can make it younger.
   */
  function confirmedTime({ name, confirmedAt, unconfirmedMs }: Checkpoint, asked: number) {
    const known = confirmations.get(name);
    const stamp = confirmedAt?.getTime();
    if (known && known.stamp === stamp) return known.time;
    const time = asked - (unconfirmedMs ?? Infinity);
    confirmations.set(name, { stamp, time });
    return time;
  }

  async function refresh(): Promise<Snapshot> {
    const asked = performance.now();
    const { catalog, access } = placesIn(await readCheckpoints(sql));
    // The event that halts a read model, or one that the log has lost, could be a withdrawal.
    const isHalted = [catalog, access].some((each) => each.halted !== null || each.rolledBack);
    if (isHalted) freshUntil = -Infinity;
    if (isBehind({ catalog, access })) {
      // If the database was rolled back, other events will take the positions that are held.
      const unknown = ({ position }: Place) => ({ ...NOWHERE, position });
      held = { catalog: unknown(held.catalog), access: unknown(held.access) };
      freshUntil = -Infinity;
      return snapshot;
    }
    const now = Date.now();
    const hasMoved = !samePlace(catalog, held.catalog) || !samePlace(access, held.access);
    await (hasMoved || now < sweptAt ? load(now) : sweep(now));
    const confirmed = Math.min(confirmedTime(catalog, asked), confirmedTime(access, asked));
    const holdsIt =
      held.catalog.position >= catalog.position && held.access.position >= access.position;
    if (holdsIt && !isHalted) freshUntil = Math.max(freshUntil, confirmed + maxStalenessMs);
    return snapshot;
  }

  const { run: sync, isQueued, finished } = createSharedRuns(refresh);

  let failing = false;
  const poll = setInterval(() => {
    if (isQueued()) return;
    sync().then(
      () => (failing = false),
      (error: unknown) => {
        if (!failing) log.error({ err: error }, 'The snapshot cannot be confirmed');
        failing = true;
      },
    );
  }, pollMs);

  return {
    current: () => snapshot,
    accessPosition: () => held.access.position,
    isFresh: () =>
      !isClosed &&
      performance.now() < freshUntil &&
      held.catalog.position >= required &&
      held.access.position >= required,
    sync,
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    markStaleUntil(position) {
      if (position > required) required = position;
    },
    setClosed: (closed) => void (isClosed = closed),
    async stop() {
      clearInterval(poll);
      await finished();
    },
  };
}
