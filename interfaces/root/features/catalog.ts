import { job, UPKEEP_MS } from '../../../application/jobs.js';
import { createSharedRuns } from '../../../domain/shared-runs.js';
import {
  fillSearchIndex,
  pruneSearchIndex,
} from '../../../projections/approved-catalog/search-index.js';
import { capabilityRoute } from '../../api/catalog/capability-route.js';
import { catalogRoutes } from '../../api/catalog/catalog-routes.js';
import type { Core } from '../core.js';
import type { Feature } from '../host.js';

/** A search adds what is missing itself. The job only spares it most of that. */
const FILL_EVERY_MS = 60_000;

export const catalog = (core: Core): Feature => {
  const { bulk } = core.database;
  const reporting = { ...core, ...core.reports };
  const stopping = new AbortController();
  const fills = createSharedRuns(() => fillSearchIndex(bulk, core.textWork, stopping.signal));
  core.onClose(fills.finished);
  return {
    api(api) {
      catalogRoutes(api('Catalog', reporting), reporting, fills.run);
      capabilityRoute(api('Catalog', reporting), reporting);
    },
    jobs: [
      job('catalog search', FILL_EVERY_MS, async () => {
        await fills.run();
      }),
      job('catalog search upkeep', UPKEEP_MS, () => pruneSearchIndex(bulk)),
    ],
    endStreams: () => stopping.abort(),
  };
};
