import { latestChecks } from '../../../application/servers/latest-checks.js';
import { rejudgingJob } from '../../../application/servers/rejudge-definitions.js';
import {
  listedDefinitions,
  serverRevisions,
} from '../../../projections/approved-catalog/queries.js';
import { catalogRoutes } from '../../api/catalog/catalog-routes.js';
import { importRoutes } from '../../api/import/import-routes.js';
import { historyRoutes } from '../../api/servers/history-routes.js';
import { publishingRoutes } from '../../api/servers/publishing-routes.js';
import { readingRoutes } from '../../api/servers/reading-routes.js';
import { serverRoutes } from '../../api/servers/server-routes.js';
import type { WireFeature } from '../feature.js';

export const registry: WireFeature = (core) => ({
  jobs: [
    rejudgingJob(core.services, {
      servers: () => serverRevisions(core.sql),
      listedBy: (id) => listedDefinitions(core.sql, id),
    }),
  ],
  api(api) {
    serverRoutes(api, core);
    readingRoutes(api, (server) => latestChecks(core.store, server));
    publishingRoutes(api, core);
    historyRoutes(api, core);
    catalogRoutes(api, core);
    importRoutes(api, core);
  },
});
