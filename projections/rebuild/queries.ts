import type { ISql } from 'postgres';
import type { Position } from '../../domain/events.js';

export interface Rebuild {
  readonly name: string;
  readonly version: number | null;
  readonly position: Position;
  readonly events: number;
  readonly reachedAt: string | null;
  readonly requestedAt: Date;
  /** Why it stopped. It goes on when it is asked for again. */
  readonly error: string | null;
}

export const readRebuilds = (sql: ISql) => sql<Rebuild[]>`
  select name, version, position, events, error,
    reached_at as "reachedAt", requested_at as "requestedAt"
  from projection_rebuilds order by name`;
