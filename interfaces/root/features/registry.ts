import { createAnalyser } from '../../../application/review/analyser.js';
import { latestChecks } from '../../../application/servers/check-server.js';
import { rejudgingJob } from '../../../application/servers/rejudge-definitions.js';
import { createCallRecords } from '../../../infrastructure/calls/call-records-table.js';
import { createComparer } from '../../../infrastructure/review/comparer.js';
import {
  listedDefinitions,
  serverRevisions,
} from '../../../projections/approved-catalog/queries.js';
import { definitionTexts } from '../../../projections/history/queries.js';
import { catalogRoutes } from '../../api/catalog/catalog-routes.js';
import { importRoutes } from '../../api/import/import-routes.js';
import { changeRoutes } from '../../api/review/change-routes.js';
import { impactRoutes } from '../../api/review/impact-routes.js';
import { replayRoutes } from '../../api/review/replay-routes.js';
import { historyRoutes } from '../../api/servers/history-routes.js';
import { publishingRoutes } from '../../api/servers/publishing-routes.js';
import { readingRoutes } from '../../api/servers/reading-routes.js';
import { serverRoutes } from '../../api/servers/server-routes.js';
import type { Core } from '../core.js';
import type { Feature } from '../host.js';

export const registry = (core: Core): Feature => ({
  jobs: [
    rejudgingJob(core.services, {
      servers: () => serverRevisions(core.sql),
      listedBy: (id) => listedDefinitions(core.sql, id),
    }),
  ],
  api(api) {
    serverRoutes(api, core);
    readingRoutes(api, core, (server) => latestChecks(core.store, server));
    publishingRoutes(api, core);
    historyRoutes(api, core);
    catalogRoutes(api, core);
    importRoutes(api, core);
  },
});

export const review = (core: Core): Feature => {
  const analyser = createAnalyser(
    (fingerprints) => definitionTexts(core.sql, fingerprints),
    createComparer(),
  );
  const context = { ...core, analyser };
  return {
    api(api) {
      changeRoutes(api, context);
      replayRoutes(api, context);
      impactRoutes(api, core, createCallRecords(core.sql));
    },
  };
};
