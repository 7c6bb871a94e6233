import type { ISql } from 'postgres';
import {
  awaitsApproval,
  isRejected,
  type Capability,
} from '../../domain/server/capability-state.js';
import type { Projection } from '../projection.js';
import { together, upsertRows } from '../rows.js';
import { replayServers } from '../server-replay/replay.js';
import { isQuiet, latestSteps, type ServerStep } from '../server-replay/steps.js';
import { serverIndexes, serverTables } from '../server-replay/tables.js';
import { NOTICE_INDEXES, NOTICE_TABLES, recordNotices } from './notices.js';
import { pendingCounts } from './queries.js';

/** By how many a step changes the number of capabilities that pass `test`. */
const growth = ({ capabilities }: ServerStep, test: (capability: Capability) => boolean) =>
  capabilities.filter(({ after }) => test(after)).length -
  capabilities.filter(({ before }) => before && test(before)).length;

async function recordCounts(tx: ISql, replayed: readonly ServerStep[]) {
  const steps = replayed.filter((step) => !isQuiet(step));
  if (steps.length === 0) return;
  const ids = latestSteps(steps).map(({ server }) => server.id);
  const counts = await pendingCounts(tx, ids);
  for (const step of steps) {
    const { unapproved = 0, rejected = 0 } = counts.get(step.server.id) ?? {};
    counts.set(step.server.id, {
      unapproved: unapproved + growth(step, awaitsApproval),
      rejected: rejected + growth(step, isRejected),
    });
  }
  const rows = latestSteps(steps).map(({ server }) => ({
    server_id: server.id,
    ...counts.get(server.id),
    releases: server.waitingReleases?.length ?? 0,
  }));
  await upsertRows(tx, 'pending_counts', ['server_id'], rows);
}

/** What waits for someone: changed and new capabilities, their count, and notices for webhooks. */
export const pendingChangesProjection: Projection = {
  name: 'pending-changes',
  version: 5,
  tables: {
    ...serverTables('pending'),
    ...NOTICE_TABLES,
    pending_counts:
      'server_id text collate "C" primary key, unapproved int not null, rejected int not null, releases int not null',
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
