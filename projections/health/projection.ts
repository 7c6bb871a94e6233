import canonical from 'fast-json-stable-stringify';
import { eventsOf, streamId } from '../../domain/events.js';
import { CHECKS_KEPT, evolveHealth, health, type HealthStatus } from '../../domain/health/check.js';
import type { Projection } from '../projection.js';
import { parseState, upsertRows } from '../rows.js';

/** Each server's latest checks, in a ring of slots, and how it stands. */
export const healthProjection: Projection = {
  name: 'health',
  version: 1,
  tables: {
    health_statuses: 'server_id text collate "C" primary key, state text not null',
    health_checks: `
      server_id text collate "C", slot int, revision bigint not null, endpoint int not null,
      state text not null, primary key (server_id, slot)`,
  },

  async apply(tx, batch) {
    const events = eventsOf(health, batch);
    if (events.length === 0) return;
    const ids = [...new Set(events.map(({ stream }) => streamId(stream)))];
    const known = await tx<{ server_id: string; state: string }[]>`
      select server_id, state from health_statuses where server_id = any(${ids})`;
    const statuses = new Map(known.map((row) => [row.server_id, parseState<HealthStatus>(row)]));
    const checks = events.map(({ stream, revision, data, metadata: { at } }) => {
      const id = streamId(stream);
      statuses.set(id, evolveHealth(statuses.get(id), data, at));
      const { slug, endpoint, ...check } = data;
      const state = JSON.stringify({ ...check, at });
      return { server_id: id, slot: revision % CHECKS_KEPT, revision, endpoint, state };
    });
    const rows = Array.from(statuses, ([id, now]) => ({
      server_id: id,
      state: canonical(now),
    }));
    await upsertRows(tx, 'health_checks', ['server_id', 'slot'], checks);
    await upsertRows(tx, 'health_statuses', ['server_id'], rows);
  },
};
