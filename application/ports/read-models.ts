import type { Position } from '../../domain/events.js';

/** Names the database's lock under which read models' tables are made and granted. */
export const READ_MODELS_LOCK = 'mcp-ledger projections';

export interface ReadModels {
  /**
   * Waits, for a bounded time, until the projections and this replica's snapshot hold everything
   * up to `position`. False if they do not; gateways on this replica then wait for it too.
   */
  catchUp(position: Position): Promise<boolean>;
  /** Does the same, but waits only for the projections that the snapshot is made from. */
  catchUpServing(position: Position): Promise<boolean>;
  /** Waits likewise for the projections alone, or for one, and makes nothing else wait. */
  keepPace(position: Position, projection?: string): Promise<boolean>;
}
