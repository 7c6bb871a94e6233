import { forgetExpiredInvitations } from '../../../application/access/invitations.js';
import { createInvitationAddresses } from '../../../infrastructure/people/invitation-addresses-table.js';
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
  const services = { ...core.services, addresses: createInvitationAddresses(core.sql) };
  const run = () => forgetExpiredInvitations(services);
  return {
    api(api) {
      peopleRoutes(api, services);
      teamRoutes(api, core);
      invitationRoutes(api, services);
      serviceAccountRoutes(api, core);
      credentialRoutes(api, core);
      platformRoutes(api, core);
      gatewayRoutes(api, core);
    },
    jobs: [{ name: 'expired invitations', everyMs: FORGET_EVERY_MS, run }],
  };
};
