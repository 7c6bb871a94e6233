import { collectDefaultMetrics, Gauge } from 'prom-client';
import { Refusal } from '../../../domain/refusal.js';
import { isSameSecret } from '../../../infrastructure/secrets/same-secret.js';
import { bearerToken } from '../../bearer.js';
import type { WireFeature } from '../feature.js';
import type { Serving } from '../serving.js';

/** Serves what any feature has put in `core.metrics`. Without METRICS_TOKEN there is no route. */
export const metrics: WireFeature<Serving> = ({ settings, services, metrics: registry }) => {
  const expected = settings.METRICS_TOKEN;
  if (expected === undefined) return {};
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: 'mcp_ledger_snapshot_fresh',
    help: '1 while gateways can serve; 0 while they answer 503.',
    registers: [registry],
    collect() {
      this.set(Number(services.snapshot.isFresh()));
    },
  });
  return {
    site(app) {
      app.get('/metrics', async ({ headers }, reply) => {
        const given = bearerToken(headers.authorization) ?? '';
        if (!isSameSecret(given, expected)) {
          const message = 'Send METRICS_TOKEN as "Authorization: Bearer <token>".';
          throw new Refusal('unauthenticated', 'unauthenticated', message);
        }
        return reply.type(registry.contentType).send(await registry.metrics());
      });
    },
  };
};
