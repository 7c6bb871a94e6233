import type { LatestCall } from '../../domain/health/trouble.js';
import type { ServerRef } from '../../domain/server/server.js';

/** At most `limit` calls of each server, newest first, by its id. Older calls cost nothing. */
export type LatestCalls = (
  servers: readonly ServerRef[],
  limit: number,
) => Promise<ReadonlyMap<string, readonly LatestCall[]>>;
