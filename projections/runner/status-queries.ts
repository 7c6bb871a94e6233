import type { ISql } from 'postgres';
import { readRebuilds } from '../rebuild/queries.js';
import { isCurrent, readCheckpoints } from './queries.js';

export const PROJECTION_STATES = ['current', 'behind', 'halted'] as const;

export async function projectionStatuses(sql: ISql) {
  const rebuilds = await readRebuilds(sql);
  return (await readCheckpoints(sql)).map((checkpoint) => {
    const { key, name, version, unconfirmedMs } = checkpoint;
    const halted = checkpoint.rolledBack ? 'The event log was rolled back.' : checkpoint.halted;
    const rebuild = rebuilds.find((each) => each.name === key);
    const running = isCurrent(checkpoint) ? 'current' : 'behind';
    return {
      name,
      version,
      state: halted === null ? running : 'halted',
      lagSeconds: unconfirmedMs === null ? null : Math.max(0, Math.round(unconfirmedMs) / 1000),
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
