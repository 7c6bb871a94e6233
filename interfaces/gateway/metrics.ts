import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { Budget } from '../../application/ports/budget.js';
import type { CallRecord } from '../../domain/calls/record-schema.js';

const DURATION_BUCKETS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120];

/** Calls are counted this many at a time, and at each scrape, which costs far less than singly. */
const BATCH = 256;

type Levels = Record<
  'callsInFlight' | 'openStreams' | 'keptSessions' | 'waitingRecords',
  () => number
>;

/** Labels hold only slugs and fixed words, so no caller can make the series multiply. */
export function createGatewayMetrics(registry: Registry, budget: Budget, levels: Levels) {
  const registers = [registry];
  const calls = new Counter({
    name: 'mcp_ledger_calls_total',
    help: 'Calls through gateways, refused ones included.',
    labelNames: ['gateway', 'server', 'kind', 'outcome'],
    registers,
    collect: countCalls,
  });
  const durations = new Histogram({
    name: 'mcp_ledger_call_duration_seconds',
    help: 'How long forwarded calls took.',
    labelNames: ['server'],
    buckets: DURATION_BUCKETS,
    registers,
    collect: countCalls,
  });
  const uncounted: [CallRecord, boolean][] = [];
  function countCalls() {
    for (const [{ gateway, server, kind, outcome, latencyMs }, wasForwarded] of uncounted.splice(
      0,
    )) {
      calls.inc({ gateway, server: server ?? '', kind, outcome });
      if (wasForwarded) durations.observe({ server: server ?? '' }, latencyMs / 1000);
    }
  }
  const rejections = new Counter({
    name: 'mcp_ledger_gateway_rejections_total',
    help: 'Requests to gateways that were turned away without a call record.',
    labelNames: ['status'],
    registers,
  });
  const gauge = (name: string, help: string, read: () => number) =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });
  gauge('mcp_ledger_calls_in_flight', 'Calls waiting for a server.', levels.callsInFlight);
  gauge('mcp_ledger_open_streams', 'Clients listening for changes.', levels.openStreams);
  gauge(
    'mcp_ledger_server_sessions',
    'Sessions at servers that this replica knows.',
    levels.keptSessions,
  );
  gauge('mcp_ledger_call_records_waiting', 'Call records not yet written.', levels.waitingRecords);

  const ofPools = (name: string, help: string, level: 'held' | 'waiting') =>
    new Gauge({
      name,
      help,
      labelNames: ['pool'],
      registers,
      collect() {
        for (const [pool, each] of Object.entries(budget)) this.set({ pool }, each.levels()[level]);
      },
    });
  ofPools('mcp_ledger_budget_held_bytes', 'Bytes that messages in flight hold.', 'held');
  ofPools('mcp_ledger_budget_waiting', 'Messages that wait for room.', 'waiting');
  const refusals: Counter = new Counter({
    name: 'mcp_ledger_budget_refusals_total',
    help: 'Requests that were refused for want of room.',
    registers,
    collect() {
      refusals.reset();
      for (const pool of Object.values(budget)) refusals.inc(pool.levels().refused);
    },
  });

  return {
    called(record: CallRecord, wasForwarded: boolean) {
      if (uncounted.push([record, wasForwarded]) === BATCH) countCalls();
    },
    rejected: (status: number) => rejections.inc({ status }),
  };
}
