import { timingSafeEqual } from 'node:crypto';
import { collectDefaultMetrics, Gauge } from 'prom-client';
import { credentialDigest } from '../../../domain/access/credential.js';
import { Refusal } from '../../../domain/refusal.js';
import { bearerToken } from '../../bearer.js';
import type { WireFeature } from '../feature.js';
import type { Serving } from '../serving.js';

const digestOf = (secret: string) => Buffer.from(credentialDigest(secret));

/** Serves what any feature has put in `core.metrics`. Without METRICS_TOKEN there is no route. */
export const metrics: WireFeature<Serving> = ({ settings, services, metrics: registry }) => {
  if (settings.METRICS_TOKEN === undefined) return {};
  const expected = digestOf(settings.METRICS_TOKEN);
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
        if (!timingSafeEqual(digestOf(given), expected)) {
          const message = 'Send METRICS_TOKEN as "Authorization: Bearer <token>".';
          throw new Refusal('unauthenticated', 'unauthenticated', message);
        }
        return reply.type(registry.contentType).send(await registry.metrics());
      });
    },
  };
};
