import type { WireFeature } from '../feature.js';

export const probes: WireFeature = ({ services: { snapshot } }) => ({
  site(app) {
    app.get('/healthz', () => ({ status: 'alive' }));
    app.get('/readyz', (_, reply) => {
      const ready = snapshot.isFresh();
      return reply.status(ready ? 200 : 503).send({ status: ready ? 'ready' : 'stale' });
    });
  },
});
