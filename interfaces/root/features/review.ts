import { createAnalyser } from '../../../application/review/analyser.js';
import { createCallRecords } from '../../../infrastructure/calls/call-records-table.js';
import { createComparer } from '../../../infrastructure/review/comparer.js';
import { definitionTexts } from '../../../projections/history/queries.js';
import { changeRoutes } from '../../api/review/change-routes.js';
import { impactRoutes } from '../../api/review/impact-routes.js';
import { replayRoutes } from '../../api/review/replay-routes.js';
import type { WireFeature } from '../feature.js';

export const review: WireFeature = (core) => {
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
