// The resident memory of a full replica on PostgreSQL over a million calls, half in each era.
import { isIsolated, rerunIsolated } from './gateway/isolation.js';
import { confirmNothingSkipped, startOurs, startUpstream } from './gateway/ours.js';
import { atMost, median } from './report.js';

const CALLS = 1_000_000;
const SAMPLES = 50;
const MB = 1e6;

if (!isIsolated) rerunIsolated();

const { origin: upstream } = await startUpstream();
const ours = await startOurs(upstream);
const resident = [];
while (resident.length < SAMPLES) {
  for (const load of [ours.full.handshake, ours.full.modern]) {
    await load.run((begun) => begun >= CALLS / SAMPLES / 2);
  }
  resident.push(ours.ledger.memory().now / MB);
  if (resident.length % 5 === 0) {
    console.log(`${(resident.length * CALLS) / SAMPLES} calls: ${resident.at(-1).toFixed()} MB`);
  }
}
const peak = ours.ledger.memory().peak / MB;
await confirmNothingSkipped(upstream, [ours]);

// The heap finds its working size in the first fifth.
const fifth = (n) => median(resident.slice(((n - 1) * SAMPLES) / 5, (n * SAMPLES) / 5));
atMost('Peak memory', peak, 250, ' MB');
atMost('Growth from the second fifth of the calls to the last', fifth(5) - fifth(2), 10, ' MB');
process.exit();
