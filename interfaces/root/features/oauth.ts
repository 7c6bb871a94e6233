import { sweepConnections } from '../../../application/oauth/disconnect.js';
import { connectionRoutes } from '../../api/oauth/connection-routes.js';
import { detectRoutes } from '../../api/oauth/detect-routes.js';
import { providerRoutes } from '../../api/oauth/provider-routes.js';
import { connectPages } from '../../pages/connect-pages.js';
import { mountPages } from '../../pages/mount.js';
import type { WireFeature } from '../feature.js';

const SWEEP_EVERY_MS = 600_000;

/** Setting up and ending people's connections to servers. Gateways use them without any of this. */
export const oauth: WireFeature = (core) => {
  const run = (signal: AbortSignal) => sweepConnections(core.services, signal);
  return {
    api(api) {
      detectRoutes(api, core);
      connectionRoutes(api, core);
      providerRoutes(api, core);
    },
    site: (app) => mountPages(app, core.browser, (pages) => connectPages(pages, core)),
    jobs: [{ name: 'left-over connections', everyMs: SWEEP_EVERY_MS, run }],
  };
};
