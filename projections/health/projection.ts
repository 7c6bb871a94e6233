import canonical from 'fast-json-stable-stringify';
import { eventsOf, streamId } from '../../domain/events.js';
import { evolveHealth, health, type HealthStatus } from '../../domain/health/check.js';
import type { Projection } from '../projection.js';
import { parseState, upsertRows } from '../rows.js';

/** How each server stands. Its earlier checks are read from its stream, and not copied here. */
export const healthProjection: Projection = {
  name: 'health',
  version: 2,
  tables: { health_statuses: 'server_id text collate "C" primary key, state text not null' },

  async apply(tx, batch) {
    const events = eventsOf(health, batch);
    if (events.length === 0) return;
    const ids = [...new Set(events.map(({ stream }) => stream))].map(streamId);
    const known = await tx<{ server_id: string; state: string }[]>`
      select server_id, state from health_statuses where server_id = any(${ids})`;
    const statuses = new Map(known.map((row) => [row.server_id, parseState<HealthStatus>(row)]));
    for (const { stream, data, metadata } of events) {
      const id = streamId(stream);
      statuses.set(id, evolveHealth(statuses.get(id), data, metadata.at));
    }
    const rows = Array.from(statuses, ([id, now]) => ({ server_id: id, state: canonical(now) }));
    await upsertRows(tx, 'health_statuses', ['server_id'], rows);
  },
};
