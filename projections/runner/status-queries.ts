import type { ISql } from 'postgres';
import { readRebuilds } from '../rebuild/queries.js';
import { readCheckpoints } from './queries.js';

export const PROJECTION_STATES = ['current', 'behind', 'halted'] as const;

/** Confirmations come every 2 seconds, so a longer silence than this is not just waiting for one. */
const BEHIND_AFTER_MS = 6000;

export async function projectionStatuses(sql: ISql) {
  const rebuilds = await readRebuilds(sql);
  return (await readCheckpoints(sql)).map(({ name, version, halted, unconfirmedMs }) => {
    const rebuild = rebuilds.find((each) => each.name === name);
    const running = (unconfirmedMs ?? Infinity) > BEHIND_AFTER_MS ? 'behind' : 'current';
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
