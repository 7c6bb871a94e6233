import {
  DELIVERIES_KEPT_DAYS,
  dispatchWebhooks,
  type Dispatch,
} from '../../../application/webhooks/dispatch.js';
import { readLeaves } from '../../../projections/audit-log/queries.js';
import { noticesAfter } from '../../../projections/pending-changes/queries.js';
import { allWebhooks } from '../../../projections/webhooks/queries.js';
import { webhookRoutes } from '../../api/webhooks/webhook-routes.js';
import type { WireFeature } from '../feature.js';
import { auditLogOf } from './audit.js';

const RESTART_MS = 5000;
const UPKEEP_MS = 600_000;

export const webhooks: WireFeature = (core) => {
  const { sql, services } = core;
  const { checkpoints } = auditLogOf(core);
  const dispatch: Dispatch = {
    ...services,
    webhooks: () => allWebhooks(sql),
    noticesAfter: (after, from, limit) => noticesAfter(sql, after, from, limit),
    leaves: async (start, limit) =>
      (await readLeaves(sql, { start, limit })).leaves.map(({ leaf }) => leaf),
    checkpoint: async (size) => (await checkpoints.sign(size)).note,
    appUrl: core.appUrl,
  };
  return {
    api: (api) => webhookRoutes(api, core),
    jobs: [
      {
        name: 'webhooks',
        everyMs: RESTART_MS,
        run: (signal) => dispatchWebhooks(dispatch, signal),
      },
      {
        name: 'webhook upkeep',
        everyMs: UPKEEP_MS,
        run: () => services.deliveries.prune(DELIVERIES_KEPT_DAYS),
      },
    ],
  };
};
