import { entryRoutes } from '../../api/audit/entry-routes.js';
import type { WireFeature } from '../feature.js';

export const audit: WireFeature = (core) => ({
  api(api) {
    entryRoutes(api, core);
  },
});
