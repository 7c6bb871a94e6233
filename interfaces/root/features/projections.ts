import type { Rebuilds } from '../../../application/rebuild-read-models.js';
import { isOutage } from '../../../infrastructure/database/driver.js';
import { PROJECTIONS } from '../../../projections/index.js';
import { readRebuilds } from '../../../projections/rebuild/queries.js';
import { requestRebuild, runRebuilds } from '../../../projections/rebuild/rebuild.js';
import { projectionRoutes } from '../../api/operations/projection-routes.js';
import type { WireFeature } from '../feature.js';
import { withRoomyHeap } from '../heap.js';

const LOOK_FOR_REBUILDS_MS = 1000;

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
    jobs: [{ name: 'rebuilds', everyMs: LOOK_FOR_REBUILDS_MS, run }],
  };
};
