import { streamId, type Recorded } from '../../domain/events.js';
import { health, statusAfter, type HealthChecked } from '../../domain/health/check.js';
import { eventsIn } from '../batch.js';
import type { Projection } from '../projection.js';
import { upsertRows } from '../rows.js';

/** The health of each server. Its earlier checks are read from its stream, and not copied here. */
export const healthProjection: Projection = {
  name: 'health',
  version: 2,
  tables: { health_statuses: 'server_id text collate "C" primary key, state text not null' },

  async apply(tx, batch) {
    const latest = new Map<string, Recorded<HealthChecked>>();
    for (const event of eventsIn(health, batch)) latest.set(event.stream, event);
    const rows = Array.from(latest, ([stream, last]) => ({
      server_id: streamId(stream),
      state: JSON.stringify(statusAfter(last)),
    }));
    await upsertRows(tx, 'health_statuses', ['server_id'], rows);
  },
};
