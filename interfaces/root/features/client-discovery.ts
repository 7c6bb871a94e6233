import { metadataRoutes } from '../../client-sign-in/metadata-routes.js';
import type { WireFeature } from '../feature.js';
import type { Serving } from '../serving.js';

export const clientDiscovery: WireFeature<Serving> = ({ appUrl }) => ({
  site: (app) => metadataRoutes(app, appUrl),
});
