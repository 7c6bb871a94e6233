import type { ISql } from 'postgres';
import { awaitsApproval } from '../../domain/server/capability-state.js';
import { pendingChanges } from '../../domain/server/server.js';
import type { Projection } from '../projection.js';
import { together, upsertRows } from '../rows.js';
import { replayServers } from '../server-replay/replay.js';
import { isQuiet, latestSteps, type ServerStep } from '../server-replay/steps.js';
import { serverIndexes, serverTables } from '../server-replay/tables.js';
import { NOTICE_INDEXES, NOTICE_TABLES, recordNotices } from './notices.js';

async function recordCounts(tx: ISql, replayed: readonly ServerStep[]) {
  const steps = replayed.filter((step) => !isQuiet(step));
  if (steps.length === 0) return;
  const latest = latestSteps(steps);
  const known = await tx<{ server_id: string; unapproved: number }[]>`
    select server_id, unapproved from pending_counts
    where server_id = any(${latest.map(({ server }) => server.id)})`;
  const counts = new Map(known.map((row) => [row.server_id, row.unapproved]));
  for (const { server, capabilities } of steps) {
    const began = capabilities.filter(({ after }) => awaitsApproval(after)).length;
    const ended = capabilities.filter(({ before }) => before && awaitsApproval(before)).length;
    counts.set(server.id, (counts.get(server.id) ?? 0) + began - ended);
  }
  const rows = latest.map(({ server, deleted }) => {
    const unapproved = deleted ? 0 : (counts.get(server.id) ?? 0);
    return { server_id: server.id, unapproved, pending: pendingChanges(server, unapproved) };
  });
  await upsertRows(tx, 'pending_counts', ['server_id'], rows);
}

/** What waits for someone: changed and new capabilities, their count, and notices for webhooks. */
export const pendingChangesProjection: Projection = {
  name: 'pending-changes',
  version: 3,
  tables: {
    ...serverTables('pending'),
    ...NOTICE_TABLES,
    pending_counts:
      'server_id text collate "C" primary key, unapproved int not null, pending int not null',
  },
  indexes: [...serverIndexes('pending'), ...NOTICE_INDEXES],

  async apply(tx, events) {
    const replayed = await replayServers(tx, 'pending', events);
    await together(
      () => recordNotices(tx, events, replayed),
      () => recordCounts(tx, replayed),
    );
  },
};
