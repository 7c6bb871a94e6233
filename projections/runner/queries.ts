import type { ISql } from 'postgres';
import type { Position, Recorded } from '../../domain/events.js';
import type { Projection } from '../projection.js';

/** Confirmations come every 2 seconds, so a read model that is silent for longer is behind. */
const BEHIND_AFTER_MS = 6000;

export interface Checkpoint {
  /** Names its row, and its rebuild's. It is `name`, unless an upgrade has staged the tables. */
  readonly key: string;
  readonly name: string;
  readonly version: number;
  readonly tables: string[];
  readonly release: string;
  /** Empty before the first event. */
  readonly position: Position;
  /** Counts rebuilds, after each of which a snapshot loads everything again. */
  readonly generation: number;
  /** Why it cannot get past `position`, if so. */
  readonly halted: string | null;
  /** Whether the log has lost events, and has not been recovered since. */
  readonly rolledBack: boolean;
  /** When it last held the whole log, by the database's clock. Null if it never has. */
  readonly confirmedAt: Date | null;
  /** How far that is from now, in either direction: a clock that is set back confirms nothing. */
  readonly unconfirmedMs: number | null;
}

/** The checkpoints of every release that has read models in the database. */
export const allCheckpoints = (sql: ISql) => sql<Checkpoint[]>`
  select name as key, split_part(name, '@', 1) as name, version, tables, release, position,
    generation, halted, rolled_back as "rolledBack", confirmed_at as "confirmedAt",
    abs(extract(epoch from clock_timestamp() - confirmed_at) * 1000)::float8 as "unconfirmedMs"
  from projection_checkpoints`;

/** The checkpoints of the tables that this connection sees: staged ones hide their predecessors. */
export const readCheckpoints = (sql: ISql) => sql<Checkpoint[]>`
  select distinct on (name) * from (${allCheckpoints(sql)}) c
  where key = name or strpos(current_setting('search_path'), '"' || key || '"') > 0
  order by name, key = name`;

export const isCurrent = ({ unconfirmedMs }: Checkpoint) =>
  (unconfirmedMs ?? Infinity) <= BEHIND_AFTER_MS;

/** A read model's checkpoint, unless it is there only as another release builds it. */
export const checkpointOf = (
  { name, version, tables }: Projection,
  checkpoints: readonly Checkpoint[],
) =>
  checkpoints.find(
    (each) =>
      each.name === name &&
      each.version === version &&
      each.tables.toSorted().join() === Object.keys(tables).sort().join(),
  );

/** The value of a checkpoint's `last_event`. */
export const lastEvent = (sql: ISql, { position, id, stream, revision }: Recorded) =>
  sql.json({ position, id, stream, revision });

interface Rebuild {
  readonly name: string;
  readonly version: number | null;
  readonly position: Position;
  readonly events: number;
  readonly reachedAt: string | null;
  readonly requestedAt: Date;
  /** Why the rebuild stopped. It goes on when it is asked for again. */
  readonly error: string | null;
}

export const readRebuilds = (sql: ISql) => sql<Rebuild[]>`
  select name, version, position, events, error,
    reached_at as "reachedAt", requested_at as "requestedAt"
  from projection_rebuilds order by name`;

export const PROJECTION_STATES = ['current', 'behind', 'halted'] as const;

export async function projectionStatuses(sql: ISql) {
  const rebuilds = await readRebuilds(sql);
  return (await readCheckpoints(sql)).map((checkpoint) => {
    const { key, name, version, generation, unconfirmedMs } = checkpoint;
    const halted = checkpoint.rolledBack ? 'The event log was rolled back.' : checkpoint.halted;
    const rebuild = rebuilds.find((each) => each.name === key);
    const running = isCurrent(checkpoint) ? 'current' : 'behind';
    return {
      name,
      version,
      generation,
      state: halted === null ? running : 'halted',
      lagSeconds: unconfirmedMs === null ? null : Math.round(unconfirmedMs) / 1000,
      error: halted,
      rebuild: rebuild && {
        requestedAt: rebuild.requestedAt.toISOString(),
        events: rebuild.events,
        reachedAt: rebuild.reachedAt,
        error: rebuild.error,
      },
    } as const;
  });
}
