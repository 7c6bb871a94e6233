import type { Rebuilds } from '../../../application/rebuild-read-models.js';
import { isOutage } from '../../../infrastructure/database/driver.js';
import { PROJECTIONS } from '../../../projections/index.js';
import { readRebuilds } from '../../../projections/rebuild/queries.js';
import { requestRebuild, runRebuilds } from '../../../projections/rebuild/rebuild.js';
import { watchUpgrade } from '../../../projections/upgrade/watch.js';
import { projectionRoutes } from '../../api/operations/projection-routes.js';
import type { WireFeature } from '../feature.js';
import { withRoomyHeap } from '../heap.js';
import { RELEASE } from '../read-models.js';

const LOOK_EVERY_MS = 1000;

export const projections: WireFeature = (core) => {
  const { sql, store } = core;
  async function run(signal: AbortSignal) {
    if ((await readRebuilds(sql)).every(({ error }) => error !== null)) return;
    const options = { sql, store, projections: PROJECTIONS, isOutage };
    await withRoomyHeap(() => runRebuilds(options, signal));
  }
  const rebuilds: Rebuilds = {
    names: PROJECTIONS.map(({ name }) => name),
    request: (names) => requestRebuild(sql, names),
  };
  return {
    api: (api) => projectionRoutes(api, core, rebuilds),
    // Each release has leases of its own for these, since it looks after its own read models.
    jobs: [
      { name: `rebuilds ${RELEASE.version}`, everyMs: LOOK_EVERY_MS, run },
      {
        name: `upgrade ${RELEASE.version}`,
        everyMs: LOOK_EVERY_MS,
        run: (signal) => watchUpgrade(sql, RELEASE, core.settings.MAX_STALENESS, signal),
      },
    ],
  };
};
