// Rebuilds, withdrawals across replicas and start-up, at 100 and 1,000 servers, on PostgreSQL.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { openDatabase } from '../../infrastructure/database/database.js';
import { createPostgresEventStore } from '../../infrastructure/event-store/postgres-event-store.js';
import { readRebuilds } from '../../projections/runner/queries.js';
import { eventually } from '../support/eventually.js';
import { startFixture } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { TEAM } from '../support/ledger.js';
import { startServeProcess } from '../support/serve-process.js';
import { createStorage, silentLog } from '../support/storage.js';
import { toolAt, TOOLS, writeLargeLog } from './large-log.js';
import { atMost, inTurns, median, percentile, timed } from './report.js';

const SIZES = (process.env.BENCH_SERVERS ?? '100,1000').split(',').map(Number);
const REBUILDS = 5;
const WITHDRAWALS = 100;
const MIB = 2 ** 20;
const UNLIMITED = { RATE_LIMIT_PER_KEY: '1000000', RATE_LIMIT_PER_PERSON: '1000000' };

async function readWholeLog(store) {
  let events = 0;
  for (let batch = await store.readAll(undefined, 20_000); batch.length > 0;) {
    events += batch.length;
    batch = await store.readAll(batch.at(-1).position, 20_000);
  }
  return events;
}

async function rebuild(ledger) {
  await ledger.api('POST', '/projections/rebuild');
  await eventually(
    'it has begun',
    async () =>
      (await ledger.core.sql`select from projection_rebuilds where version is null`).length === 0,
  );
  const resident = [];
  const ms = await timed(async () => {
    for (let left; (left = await readRebuilds(ledger.core.sql)).length > 0; await sleep(50)) {
      for (const { error } of left) if (error) throw new Error(error);
      resident.push(ledger.memory().now);
    }
  });
  const firstHalf = resident.slice(0, resident.length / 2);
  const peak = Math.max(...resident);
  return { ms, peak, growth: peak / Math.max(...firstHalf) };
}

/** Writes and projects the log of `size` servers, then times the start of a replica on it. */
async function install(size) {
  const storage = await createStorage({ eventStore: '' });
  const settings = {
    ...storage.settings,
    ...UNLIMITED,
    BOOTSTRAP_ADMIN_TOKEN: randomBytes(32).toString('hex'),
  };
  const fixture = await startFixture(undefined);
  const founder = await startServeProcess(settings);
  await founder.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  await founder.stop();
  // Only the filling of the log writes through this.
  const url = `${settings.DATABASE_URL}?synchronous_commit=off`;
  const database = await openDatabase({ url }, silentLog);
  const store = createPostgresEventStore(database, silentLog);
  await writeLargeLog(store, size, TEAM, fixture.url);
  const head = await store.head();
  const first = await startServeProcess(settings);
  await eventually(
    'it is projected',
    async () =>
      (await database.sql`select from projection_checkpoints where position < ${head}`).length ===
      0,
    600,
  );
  await first.stop();
  await database.sql`vacuum analyze`;

  let writer;
  const startMs = await timed(async () => {
    writer = await startServeProcess(settings);
    await eventually('it is ready', async () => (await fetch(`${writer.url}/readyz`)).ok);
  });
  const events = await readWholeLog(store);
  const memoryBefore = writer.memory().now;
  let reader, gateway;
  const isListed = async () => (await gateway.rpc('tools/list')).text.includes('"s0__tool0"');

  return {
    size,
    events,
    startMs,
    async timeRebuild() {
      const readMs = await timed(() => readWholeLog(store));
      const { ms, peak, growth } = await rebuild({ ...writer, core: database });
      // Or the next round would be timed while these tables are vacuumed and written out.
      await database.sql`vacuum analyze`;
      await database.sql`checkpoint`;
      return { readMs, ms, growth, addedMiB: (peak - memoryBefore) / MIB };
    },
    async addReplica() {
      reader = await startServeProcess(settings);
      const { key } = await writer.gateway('s0');
      gateway = gatewayClient(`${reader.url}/mcp/s0`, key);
      fixture.tools = Array.from({ length: TOOLS }, (_, index) => toolAt('s0', index, 'first'));
      await writer.refresh('s0');
    },
    /** The delay is from one replica's answer until the other's gateway no longer lists the tool. */
    async timeWithdrawal(round) {
      await writer.approvePending('s0');
      await eventually('it is served', isListed);
      await sleep(Math.random() * 100);
      fixture.tools[0] = toolAt('s0', 0, `change ${round}`);
      const refreshMs = await timed(() => writer.refresh('s0'));
      const delayMs = await timed(async () => {
        while (await isListed()) await sleep(2);
      });
      return { refreshMs, delayMs };
    },
    async remove() {
      await Promise.all([writer.stop(), reader.stop(), fixture.close(), store.close()]);
      await database.close();
      await storage.remove();
    },
  };
}

function report({ size, events, startMs }, rebuilds, withdrawals) {
  const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
  const readMs = median(rebuilds.map((each) => each.readMs));
  const rebuildMs = median(rebuilds.map((each) => each.ms));
  const addedMiB = Math.max(...rebuilds.map((each) => each.addedMiB));
  const refreshMs = median(withdrawals.map((each) => each.refreshMs));
  const delays = withdrawals.map((each) => each.delayMs);
  console.log(
    `${size} servers, ${events} events: start ${seconds(startMs)}, read ${seconds(readMs)}, rebuild ${seconds(rebuildMs)} with ${Math.round(addedMiB)} MiB added`,
  );
  console.log(
    `  each round: ${rebuilds.map((each) => `${seconds(each.readMs)}, ${seconds(each.ms)} and ${Math.round(each.addedMiB)} MiB`).join('; ')}`,
  );
  console.log(
    `  a withdrawal: refresh ${Math.round(refreshMs)} ms, then ${Math.round(median(delays))} ms (p50) to the other replica`,
  );
  atMost('rebuild against reading the log', rebuildMs / readMs, 3, '×');
  atMost('withdrawal to the other replica, p99', percentile(delays, 0.99), 250, ' ms');
  const growth = Math.max(...rebuilds.map((each) => each.growth));
  return { perEvent: rebuildMs / events, growth, refreshMs, startMs, readMs, addedMiB };
}

if (process.env.TEST_DATABASE_URL) {
  const all = [];
  for (const size of SIZES) all.push(await install(size));
  const rebuilds = await inTurns(all, REBUILDS, (each) => each.timeRebuild());
  for (const each of all) await each.addReplica();
  const withdrawals = await inTurns(all, WITHDRAWALS, (each, round) => each.timeWithdrawal(round));
  for (const each of all) await each.remove();

  const results = all.map((each, index) => report(each, rebuilds[index], withdrawals[index]));
  const [small, large] = [results[0], results.at(-1)];
  atMost('rebuild time per event, large against small', large.perEvent / small.perEvent, 1.25, '×');
  atMost('memory added by a rebuild, large against small', large.addedMiB / small.addedMiB, 2, '×');
  atMost('memory in a large rebuild, against its first half', large.growth, 1.25, '×');
  atMost('cost of a withdrawal, large against small', large.refreshMs / small.refreshMs, 1.25, '×');
  atMost(
    'added start-up time against reading the log',
    (large.startMs - small.startMs) / large.readMs,
    0.5,
    '×',
  );
} else console.log('Skipped: this benchmark needs PostgreSQL. Set TEST_DATABASE_URL.');
