// The largest refresh that the limits allow, and a command after a long history.
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { projected } from '../support/read-models.js';
import { largestRelease, startBesideGateway } from './largest-server.js';
import { atMost, median, percentile, timed } from './report.js';

const MIB = 2 ** 20;

const release = (version) =>
  largestRelease(() => ({ notes: `${version} ${randomBytes(45_000).toString('base64')}` }));

async function largeRefresh(name, storageOptions) {
  const { ledger, large, call, failedCalls, remove } = await startBesideGateway(storageOptions);
  // Measured from before the first reading, so that memory which that leaves behind counts too.
  const before = ledger.memory().now;
  Object.assign(large, release(1));
  await ledger.publish('large', large, { timeoutSeconds: 120 });
  Object.assign(large, release(2));

  let refresh;
  const refreshing = timed(async () => (refresh = await ledger.refresh('large')));
  const latencies = [];
  do latencies.push(await timed(call));
  while ((await Promise.race([refreshing, sleep(20)])) === undefined);

  const [p50, p99] = [0.5, 0.99].map((share) => Math.round(percentile(latencies, share)));
  const seconds = ((await refreshing) / 1000).toFixed(1);
  console.log(
    `${name}: ${refresh.changed} changed in ${seconds} s; ${latencies.length} calls meanwhile, p50 ${p50} ms, p99 ${p99} ms`,
  );
  atMost('definitions not recorded as changed', 2000 - (refresh.changed ?? 0), 0);
  atMost('calls that failed meanwhile', failedCalls(), 0);
  atMost('added memory at the peak', (ledger.memory().peak - before) / MIB, 1024, ' MiB');
  await remove();
}

async function longHistory() {
  const ledger = await startLedger(undefined);
  const fixture = await startFixture(undefined, {
    tools: Array.from({ length: 50 }, (_, i) => tool(`t${i}`)),
  });
  for (const slug of ['young', 'old']) await ledger.register(slug, fixture);
  const { store } = ledger.core;
  const { type, data, metadata, revision } = await store.readLast('server-old');
  for (let written = 0; written < 10_000; written += 500) {
    const events = Array.from({ length: 500 }, () => ({ id: randomUUID(), type, data, metadata }));
    await store.append('server-old', revision + written, events);
  }
  await projected(ledger.core);
  await ledger.restart();

  const edit = (slug) =>
    timed(() => ledger.api('PATCH', `/servers/${slug}`, { name: randomUUID() }));
  await edit('young');
  const cold = await edit('old');
  const times = { young: [], old: [] };
  for (let round = 0; round < 200; round++) {
    for (const slug of ['young', 'old']) times[slug].push(await edit(slug));
  }
  const [young, old] = [median(times.young), median(times.old)];
  console.log(
    `An edit: ${young.toFixed(1)} ms on a new server, ${old.toFixed(1)} ms after 10,000 refreshes (${Math.round(cold)} ms for the first after a start)`,
  );
  atMost('long history against new', old / young, 2, '×');
  await Promise.all([ledger.remove(), fixture.close()]);
}

await longHistory();
await largeRefresh('Embedded', { serverUrl: '' });
if (process.env.TEST_DATABASE_URL) {
  await largeRefresh('PostgreSQL', { eventStore: '' });
  await largeRefresh('EventStoreDB adapter, on the stand-in', { eventStore: 'stand-in' });
} else console.log('Set TEST_DATABASE_URL to measure PostgreSQL and the EventStoreDB adapter too.');
