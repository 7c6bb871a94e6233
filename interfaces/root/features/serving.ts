import type { WireFeature } from '../feature.js';
import type { Serving } from '../serving.js';
import { clientDiscovery } from './client-discovery.js';
import { gateway } from './gateway.js';
import { metrics } from './metrics.js';
import { probes } from './probes.js';

/** What both roles run. The gateway role serves their sites, and neither API nor jobs. */
export const SERVING_FEATURES: readonly WireFeature<Serving>[] = [
  probes,
  gateway,
  clientDiscovery,
  metrics,
];
