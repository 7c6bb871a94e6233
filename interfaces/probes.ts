import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { ISql } from 'postgres';
import { collectDefaultMetrics, Gauge, type Registry } from 'prom-client';
import type { LiveSnapshot } from '../application/ports/snapshot.js';
import { overdueSince } from '../domain/health/schedule.js';
import { Refusal } from '../domain/refusal.js';
import { healthStatuses } from '../projections/health/queries.js';
import { projectionStatuses } from '../projections/runner/queries.js';
import { bearerToken } from './bearer.js';

const STATUS_EVERY_MS = 1000;
/** Monitors often send HEAD, to which the console would answer 200 whatever the state. */
const HEAD_TOO = { exposeHeadRoute: true };

type Statuses = Awaited<ReturnType<typeof projectionStatuses>>;

/** What `ask` last gave. Probes are public, and must answer while the database does not. */
function lastSeen<Seen>(ask: () => Promise<Seen>, unknown: Seen) {
  let latest = unknown;
  let askedAt = -Infinity;
  let asking: Promise<unknown> | undefined;
  let answeredOrLate: Promise<unknown> | undefined;
  return async () => {
    if (asking === undefined && performance.now() - askedAt > STATUS_EVERY_MS) {
      askedAt = performance.now();
      asking = ask()
        .then((seen) => (latest = seen))
        .catch(() => (latest = unknown))
        .finally(() => (asking = undefined));
      answeredOrLate = Promise.race([asking, sleep(STATUS_EVERY_MS / 2)]);
    }
    await answeredOrLate;
    return latest;
  };
}

/** The overdue checks. They follow from the recorded ones, whichever replica makes those. */
export function overdueMetrics(
  metrics: Registry,
  sql: ISql,
  snapshot: LiveSnapshot,
  everyMs: number,
) {
  const recorded = lastSeen(
    async () => ({ at: Date.now(), checks: await healthStatuses(sql) }),
    undefined,
  );

  /** For how many seconds each overdue check has been due. Nothing, if the database cannot say. */
  async function overdue() {
    const seen = await recorded();
    if (seen === undefined) return undefined;
    const { access, catalog } = snapshot.current();
    return [...catalog.values()].flatMap(({ server }) => {
      const since = overdueSince(access, server, seen.checks.get(server.id), everyMs, seen.at);
      return since === undefined ? [] : { server: server.slug, seconds: (seen.at - since) / 1000 };
    });
  }

  new Gauge({
    name: 'mcp_ledger_checks_overdue',
    help: 'Servers whose scheduled check is overdue.',
    registers: [metrics],
    async collect() {
      this.set((await overdue())?.length ?? NaN);
    },
  });
  new Gauge({
    name: 'mcp_ledger_check_overdue_seconds',
    help: 'Time since the scheduled check of a server was due, while it is overdue.',
    labelNames: ['server'],
    registers: [metrics],
    async collect() {
      const late = (await overdue()) ?? [];
      this.reset();
      for (const { server, seconds } of late) this.set({ server }, seconds);
    },
  });
}

interface Probed {
  readonly role: 'all' | 'gateway';
  readonly sql: ISql;
  readonly snapshot: LiveSnapshot;
  readonly metrics: Registry;
  /** Without it there is no `/metrics`. */
  readonly isMetricsToken: ((given: string) => boolean) | undefined;
}

/** `/healthz`, `/readyz`, and `/metrics` with whatever any feature has put in `metrics`. */
export function probeRoutes(app: FastifyInstance, probed: Probed) {
  const { role, sql, snapshot, metrics, isMetricsToken } = probed;
  const statuses = lastSeen(() => projectionStatuses(sql), []);
  const gauge = (name: string, help: string, value: (status: Statuses[number]) => number) =>
    new Gauge({
      name: `mcp_ledger_projection_${name}`,
      help,
      labelNames: ['projection'],
      registers: [metrics],
      async collect() {
        const seen = await statuses();
        this.reset();
        for (const status of seen) this.set({ projection: status.name }, value(status));
      },
    });
  gauge('lag_seconds', 'Time since it last held the whole log.', (s) => s.lagSeconds ?? Infinity);
  gauge('halted', '1 while an event stops it.', ({ state }) => Number(state === 'halted'));

  app.get('/healthz', HEAD_TOO, () => ({ status: 'alive' }));
  app.get('/readyz', HEAD_TOO, async (_, reply) => {
    const seen = await statuses();
    const projections = seen.map(({ name, state, lagSeconds }) => ({
      name,
      state,
      lagSeconds,
    }));
    const allCurrent = seen.length > 0 && seen.every(({ state }) => state === 'current');
    const serving = allCurrent ? 'ready' : 'degraded';
    // An upgrade must not go on while a read model of the new release cannot be filled.
    const isUnfilled = role === 'all' && seen.some(({ lagSeconds }) => lagSeconds === null);
    const status = snapshot.isFresh() && !isUnfilled ? serving : 'stale';
    return reply.status(status === 'stale' ? 503 : 200).send({ status, projections });
  });

  if (isMetricsToken === undefined) return;
  collectDefaultMetrics({ register: metrics });
  new Gauge({
    name: 'mcp_ledger_snapshot_fresh',
    help: '1 while gateways can serve; 0 while they answer 503.',
    registers: [metrics],
    collect() {
      this.set(Number(snapshot.isFresh()));
    },
  });
  app.get('/metrics', async ({ headers }, reply) => {
    if (!isMetricsToken(bearerToken(headers.authorization) ?? '')) {
      const message = 'Send METRICS_TOKEN as "Authorization: Bearer <token>".';
      throw new Refusal('unauthenticated', 'unauthenticated', message);
    }
    return reply.type(metrics.contentType).send(await metrics.metrics());
  });
}
