import type { ISql } from 'postgres';
import type { Position } from '../../domain/events.js';
import type { Projection } from '../projection.js';

export interface Checkpoint {
  readonly name: string;
  readonly version: number;
  /** Empty before the first event. */
  readonly position: Position;
  /** Counts rebuilds, after each of which a snapshot loads everything again. */
  readonly generation: number;
  /** Why it cannot get past `position`, if so. */
  readonly halted: string | null;
  /** How long ago it last held the whole log, by the database's clock. Null if it never has. */
  readonly unconfirmedMs: number | null;
}

export const readCheckpoints = (sql: ISql) => sql<Checkpoint[]>`
  select name, version, position, generation, halted,
    (extract(epoch from clock_timestamp() - confirmed_at) * 1000)::float8 as "unconfirmedMs"
  from projection_checkpoints order by name`;

/** During an upgrade, a replica leaves alone a read model that another release has built. */
export const isBuiltBy = (
  projection: Projection,
  rows: readonly { name: string; version: number }[],
) => rows.some(({ name, version }) => name === projection.name && version === projection.version);
