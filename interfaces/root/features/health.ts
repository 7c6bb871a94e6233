import type { Job } from '../../../application/jobs.js';
import { trimChecks } from '../../../application/servers/trim-checks.js';
import { readOnRequest, watchServers } from '../../../application/servers/watch-servers.js';
import { allHealthStatuses } from '../../../projections/health/queries.js';
import type { Core } from '../core.js';
import type { Feature } from '../host.js';

const RETRY_MS = 3000;
const TRIM_EVERY_MS = 86_400_000;

/** Scheduled checks, the readings that gateways ask for, and the removal of old checks. */
export const health = ({ settings, services, store, sql }: Core): Feature => {
  const { HEALTH_CHECK_INTERVAL: everyMs, HEALTH_RETENTION: retentionMs } = settings;
  const jobs: Job[] = [
    {
      name: 'requested readings',
      everyMs: RETRY_MS,
      run: (signal) => readOnRequest(services, signal),
    },
  ];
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
