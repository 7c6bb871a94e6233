import {
  DELIVERIES_KEPT_DAYS,
  dispatchWebhooks,
  type Dispatch,
} from '../../../application/webhooks/dispatch.js';
import { createWebhookDeliveries } from '../../../infrastructure/webhooks/deliveries-table.js';
import { readLeaves } from '../../../projections/audit-log/queries.js';
import { noticesAfter } from '../../../projections/pending-changes/queries.js';
import { allWebhooks, findWebhook } from '../../../projections/webhooks/queries.js';
import { webhookRoutes } from '../../api/webhooks/webhook-routes.js';
import type { WireFeature } from '../feature.js';
import { auditLogOf } from './audit.js';

const RESTART_MS = 5000;
const UPKEEP_MS = 600_000;

export const webhooks: WireFeature = (core) => {
  const { sql, log } = core;
  const { checkpoints } = auditLogOf(core);
  const deliveries = createWebhookDeliveries(sql);
  const dispatch: Dispatch = {
    deliveries,
    secrets: core.services.secrets,
    fetch: core.outbound.fetch,
    webhooks: () => allWebhooks(sql),
    webhook: (id) => findWebhook(sql, id),
    noticesAfter: (after, from, limit) => noticesAfter(sql, after, from, limit),
    leaves: async (start, limit) =>
      (await readLeaves(sql, { start, limit })).leaves.map(({ leaf }) => leaf),
    checkpoint: async (size) => (await checkpoints.sign(size)).note,
    appUrl: core.appUrl,
    log,
  };
  return {
    api: (api) => webhookRoutes(api, core, dispatch),
    jobs: [
      {
        name: 'webhooks',
        everyMs: RESTART_MS,
        run: (signal) => dispatchWebhooks(dispatch, signal),
      },
      {
        name: 'webhook upkeep',
        everyMs: UPKEEP_MS,
        run: () => deliveries.prune(DELIVERIES_KEPT_DAYS),
      },
    ],
  };
};
