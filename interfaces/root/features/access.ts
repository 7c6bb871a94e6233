import { forgetExpiredInvitations } from '../../../application/access/invitations.js';
import { credentialRoutes } from '../../api/access/credential-routes.js';
import { invitationRoutes } from '../../api/access/invitation-routes.js';
import { peopleRoutes } from '../../api/access/people-routes.js';
import { platformRoutes } from '../../api/access/platform-routes.js';
import { serviceAccountRoutes } from '../../api/access/service-account-routes.js';
import { teamRoutes } from '../../api/access/team-routes.js';
import { gatewayRoutes } from '../../api/gateways/gateway-routes.js';
import type { WireFeature } from '../feature.js';

const FORGET_EVERY_MS = 3_600_000;

export const access: WireFeature = (core) => {
  const run = () => forgetExpiredInvitations(core.services);
  return {
    api(api) {
      peopleRoutes(api);
      teamRoutes(api);
      invitationRoutes(api, core);
      serviceAccountRoutes(api);
      credentialRoutes(api, core);
      platformRoutes(api);
      gatewayRoutes(api, core);
    },
    jobs: [{ name: 'expired invitations', everyMs: FORGET_EVERY_MS, run }],
  };
};
