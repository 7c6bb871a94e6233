import { isSameSecret } from '../../../infrastructure/secrets/cipher.js';
import { metadataRoutes } from '../../client-sign-in/metadata-routes.js';
import { probeRoutes } from '../../probes.js';
import type { Feature } from '../host.js';
import type { Serving } from '../serving.js';
import { gateway } from './gateway.js';

function probes({ settings: { METRICS_TOKEN: token }, services, ...serving }: Serving): Feature {
  const isMetricsToken =
    token === undefined ? undefined : (given: string) => isSameSecret(given, token);
  return { site: (app) => probeRoutes(app, { ...serving, ...services, isMetricsToken }) };
}

const clientDiscovery = ({ appUrl }: Serving): Feature => ({
  site: (app) => metadataRoutes(app, appUrl),
});

/** What both roles run. The gateway role serves their sites, and neither API nor jobs. */
export const SERVING_FEATURES = [probes, gateway, clientDiscovery];
