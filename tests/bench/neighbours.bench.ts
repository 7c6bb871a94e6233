// What one server, caller or fault costs everybody else. Each row runs on a replica of its own,
// beside a steady caller. `NEIGHBOURS=PATTERN` picks the rows whose name and storage match.
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.js';
import { isIsolated, rerunIsolated } from './gateway/isolation.js';
import { CALLER_ROWS } from './neighbours/caller-rows.js';
import { HOST_ROWS } from './neighbours/host-rows.js';
import { startRig, tally } from './neighbours/rig.js';
import { SERVER_ROWS } from './neighbours/server-rows.js';
import { atMost, median } from './report.js';

const MIB = 1024 * 1024;
const ALONE_MS = 3000;
const MAX_ADDED_WAIT_MS = 250;
const MAX_KEPT_MIB = 32;
/** The allocator keeps some of what is freed, so resident memory has no target, only a wait. */
const SETTLED = { withinSeconds: 20, toWithinMiB: 64 };

if (!isIsolated) rerunIsolated();

async function measure(row, rig) {
  const { ledger, steady } = rig;
  const run = await row.prepare(rig);
  const liveBefore = await rig.liveBytes();
  await steady.calls();
  await sleep(ALONE_MS);
  const alone = median((await steady.calls()).map(({ ms }) => ms));

  const resident = () => ledger.memory().now / MIB;
  const before = resident();
  ledger.resetPeak();
  const outcome = await run();
  const hasReturned = () => resident() - before <= SETTLED.toWithinMiB;
  // The wait is part of the row, since work that it left behind could still stall a call.
  await sleep(ALONE_MS);
  await eventually('memory returns', hasReturned, SETTLED.withinSeconds).catch(() => {});
  const [peak, after] = [ledger.memory().peak / MIB - before, resident() - before];

  const calls = await steady.calls();
  const failures = calls.flatMap(({ failure }) => failure ?? []);
  const added = Math.max(...calls.map(({ ms }) => ms)) - alone;
  console.log(`       ${outcome}`);
  if (failures.length > 0) console.log(`       ${tally(failures)}`);
  atMost(`Failures among ${calls.length} steady calls`, failures.length, 0);
  atMost(`Longest wait beyond the ${alone.toFixed()} ms alone`, added, MAX_ADDED_WAIT_MS, ' ms');
  atMost(
    'Heap and buffers kept',
    ((await rig.liveBytes()) - liveBefore) / MIB,
    MAX_KEPT_MIB,
    ' MiB',
  );
  console.log(
    `       Resident: ${before.toFixed()} MiB, ${peak.toFixed()} more at the peak, ` +
      `${after.toFixed()} more afterwards`,
  );
}

const STORAGES = { embedded: '', PostgreSQL: process.env.TEST_DATABASE_URL };
const wanted = new RegExp(process.env.NEIGHBOURS ?? '');
const runs = [...SERVER_ROWS, ...CALLER_ROWS, ...HOST_ROWS]
  .flatMap((row) =>
    Object.entries(STORAGES).map(([storage, url]) => ({
      row,
      url,
      title: `${row.name}, ${storage}`,
    })),
  )
  .filter(({ row, url, title }) => wanted.test(title) && !(row.isEmbeddedOnly && url));
if (runs.length === 0) throw new Error(`No row matches ${wanted}.`);

for (const { row, url, title } of runs) {
  console.log(`\n${title}`);
  const rig = await startRig(row, url);
  const died = rig.ledger.run.ended.then(() => {
    throw new Error(`The process ended: ${rig.ledger.run.stderr.slice(-500)}`);
  });
  await Promise.race([measure(row, rig), died]).catch((error) => {
    console.log(`MISSED ${error.stack}`);
    process.exitCode = 1;
  });
  await rig.stop();
}
process.exit();
