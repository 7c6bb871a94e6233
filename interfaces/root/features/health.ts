import type { Job } from '../../../application/jobs.js';
import { trimChecks } from '../../../application/servers/trim-checks.js';
import { watchServers } from '../../../application/servers/watch-servers.js';
import { allHealthStatuses } from '../../../projections/health/queries.js';
import type { WireFeature } from '../feature.js';

const TRIM_EVERY_MS = 86_400_000;

/** Scheduled checks, and the removal of old ones. */
export const health: WireFeature = ({ settings, services, store, sql }) => {
  const { HEALTH_CHECK_INTERVAL: everyMs, HEALTH_RETENTION: retentionMs } = settings;
  const jobs: Job[] = [];
  if (everyMs > 0) {
    jobs.push({ name: 'health checks', everyMs, run: (signal) => watchServers(services, signal) });
  }
  if (retentionMs > 0) {
    const run: Job['run'] = async (signal) =>
      trimChecks(store, await allHealthStatuses(sql), retentionMs, signal);
    jobs.push({ name: 'health retention', everyMs: TRIM_EVERY_MS, run });
  }
  return { jobs };
};
