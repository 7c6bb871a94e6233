import { createFeed } from '../../../application/live/feed.js';
import { healthStatuses } from '../../../projections/health/queries.js';
import { projectionStatuses } from '../../../projections/runner/queries.js';
import { updateRoutes } from '../../api/live/update-routes.js';
import type { Core } from '../core.js';
import type { Feature } from '../host.js';

export const live = (core: Core): Feature => {
  const { sql, store, runner, services } = core;
  const following = {
    ...services,
    store,
    projected: runner.position,
    projections: () => projectionStatuses(sql),
    checks: () => healthStatuses(sql),
  };
  const feed = createFeed(following, services.announcer, core.log);
  core.onClose(() => feed.stop());
  return {
    api: (api) => updateRoutes(api('Updates'), core, feed),
    endStreams: () => void feed.stop(),
  };
};
