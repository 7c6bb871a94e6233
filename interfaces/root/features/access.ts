import { credentialRoutes } from '../../api/access/credential-routes.js';
import { teamRoutes } from '../../api/access/team-routes.js';
import { gatewayRoutes } from '../../api/gateways/gateway-routes.js';
import type { WireFeature } from '../feature.js';

export const access: WireFeature = (core) => ({
  api(api) {
    teamRoutes(api, core);
    credentialRoutes(api, core);
    gatewayRoutes(api, core);
  },
});
