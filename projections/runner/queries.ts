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
  /** How long ago it last held the whole log, by the database's clock. Null if it never has. */
  readonly unconfirmedMs: number | null;
}

/** The checkpoints of every release that has read models in the database. */
export const allCheckpoints = (sql: ISql) => sql<Checkpoint[]>`
  select name as key, split_part(name, '@', 1) as name, version, tables, release, position,
    generation, halted, rolled_back as "rolledBack",
    (extract(epoch from clock_timestamp() - confirmed_at) * 1000)::float8 as "unconfirmedMs"
  from projection_checkpoints`;

/** The checkpoints of the tables that this connection sees: staged ones hide their predecessors. */
export const readCheckpoints = (sql: ISql) => sql<Checkpoint[]>`
  select distinct on (name) * from (${allCheckpoints(sql)}) c
  where key = name or strpos(current_setting('search_path'), '"' || key || '"') > 0
  order by name, key = name`;

export const isCurrent = ({ unconfirmedMs }: Checkpoint) =>
  (unconfirmedMs ?? Infinity) <= BEHIND_AFTER_MS;

/** Nothing if `checkpoints` has that read model only as another release builds it. */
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
