// A past state and a proof, and the memory of export and verify, at 10,000 and 100,000 entries.
import assert from 'node:assert/strict';
import { hash, randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { createCommands, systemCommand } from '../../application/command.js';
import { openCheckpoint } from '../../domain/audit/checkpoint.js';
import { parseVerifierKey } from '../../domain/audit/signed-note.js';
import { verifyProof } from '../../domain/audit/verify-proof.js';
import { definitions } from '../../domain/server/events.js';
import { servers } from '../../domain/server/server.js';
import { callsThrough, sealNow } from '../support/audit.js';
import { cliOf } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { scratchFiles } from '../support/scratch-files.js';
import { atMost, inTurns, median, timed } from './report.js';

const SIZES = [10_000, 100_000];
const TOOLS = 50;
const VERSIONS = 7;
/** Each release changes every tool, ends its refresh, and is approved. */
const ENTRIES_PER_RELEASE = TOOLS + 2;
const ROUNDS = { warmUp: 20, measured: 200 };
const MIB = 2 ** 20;

const cleanUps = [];
const scope = { teardown: (cleanUp) => cleanUps.unshift(cleanUp) };
const file = scratchFiles(scope);

const names = Array.from({ length: TOOLS }, (_, i) => `t${i}`);
const textOf = (name, release) =>
  JSON.stringify({ description: `${release % VERSIONS}`, inputSchema: { type: 'object' }, name });
const listed = (name, release) => ({
  kind: 'tool',
  name,
  fingerprint: hash('sha256', textOf(name, release)),
});

/** The worst case: the whole log is the history of the one server that is asked about. */
async function writeReleases({ store, runner }, count) {
  const commands = createCommands(store, { catchUp: async () => true });
  for (let release = 0; release < VERSIONS; release++) {
    for (const name of names) {
      const event = { type: 'DefinitionStored', data: { text: textOf(name, release) } };
      const { fingerprint } = listed(name, release);
      await commands.recordOnce(systemCommand(), definitions, fingerprint, event);
    }
  }
  const execute = (events) => commands.execute(systemCommand(), servers, 'long', () => events);
  const counts = { listed: TOOLS, added: 0, changed: TOOLS, gone: 0, skipped: 0 };
  const releases = [];
  for (let release = 0; release < count; release++) {
    const capabilities = names.map((name) => listed(name, release));
    const startedAt = new Date().toISOString();
    const report = { ...counts, skips: [], warnings: [], trigger: 'refresh', startedAt };
    await execute([
      ...capabilities.map((data) => ({ type: 'CapabilityChanged', data })),
      { type: 'RefreshCompleted', data: report },
    ]);
    const { revision } = await execute([{ type: 'CapabilitiesApproved', data: { capabilities } }]);
    releases.push({ revision, at: new Date().toISOString(), first: capabilities[0].fingerprint });
    await sleep(2);
  }
  const head = await store.head();
  await eventually('the projections reach the head', () => runner.reach(head, 1000), 900);
  return releases;
}

async function build(entries) {
  const ledger = await startLedger(scope, { CALL_SEAL_INTERVAL: '1d' });
  await ledger.publish('long', await startFixture(scope, { tools: names.map((n) => tool(n)) }));
  const gateway = await ledger.gateway('long');
  const releases = await writeReleases(ledger.core, Math.ceil(entries / ENTRIES_PER_RELEASE));
  const [call] = await callsThrough(ledger, gateway, ['long__t0']);
  await sealNow(ledger);
  const key = (await ledger.api('GET', '/audit/key')).trim();
  const verifiers = [parseVerifierKey(key)];
  const { size } = openCheckpoint(await ledger.api('GET', '/audit/checkpoint'), verifiers);
  const verify = (proof) => verifyProof(proof, openCheckpoint(proof.checkpoint, verifiers), []);
  return { ledger, releases, call, key, size, verify };
}

/** A read gives its path and the check of its answer. `share` says how far into the history. */
function pastState(pathOf) {
  return ({ releases }, share) => {
    const release = releases[Math.floor(share * releases.length)];
    const check = ({ items }) =>
      assert.deepEqual([items.length, items[0].fingerprint], [TOOLS, release.first]);
    return [pathOf(release), check];
  };
}

const READS = {
  'a server at a revision': pastState((at) => `/servers/long/capabilities?at=${at.revision}`),
  'a server at a time': pastState(({ at }) => `/servers/long/capabilities?at=${at}`),
  'a gateway at a time': pastState(({ at }) => `/audit/gateways/long/served?at=${at}`),
  'proof of an entry and of growth'({ size, verify }, share) {
    const index = Math.floor(share * size);
    const check = (proof) => assert.equal(verify(proof).entry.index, index);
    return [`/audit/entries/${index}/proof?since=${index + 1}`, check];
  },
  'proof of a call': ({ call, verify }) => [
    `/audit/calls/${call.id}/proof`,
    (proof) => assert.equal(verify(proof).call.record.id, call.id),
  ],
};

async function compareReads(logs) {
  const numRuns = ROUNDS.warmUp + ROUNDS.measured;
  const shares = fc.sample(fc.noBias(fc.nat(999_999)), { seed: 1, numRuns }).map((n) => n / 1e6);
  for (const [what, read] of Object.entries(READS)) {
    const times = await inTurns(logs, numRuns, async (log, round) => {
      const [path, check] = read(log, shares[round]);
      let answer;
      const ms = await timed(async () => (answer = await log.ledger.api('GET', path)));
      check(answer);
      return ms;
    });
    const [short, long] = times.map((samples) => median(samples.slice(ROUNDS.warmUp)));
    atMost(`${what}, ${short.toFixed(1)} ms then ${long.toFixed(1)} ms`, long / short, 2, '×');
  }
}

/** The most that `work` adds to what survives a full collection, in MiB. */
async function peakLive(work) {
  function live() {
    // Buffers are counted as freed one collection late.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return (heapUsed + arrayBuffers) / MIB;
  }
  const before = live();
  let peak = before;
  const working = work().then(() => true);
  while (!(await Promise.race([working, sleep(25)]))) peak = Math.max(peak, live());
  return peak - before;
}

/** Both ends of the export run in this process, so the figure covers the server and the CLI. */
async function streaming({ ledger, key, size }) {
  const audit = async (...args) => (await cliOf(ledger)(['audit', ...args, '--json'])).json;
  const exportTo = async (path) => assert.equal((await audit('export', '-o', path)).size, size);
  const verify = async (path) =>
    assert.equal((await audit('verify', path, '--key', key)).covered, size);
  const path = file(randomUUID());
  const [exportMs, verifyMs] = [await timed(() => exportTo(path)), await timed(() => verify(path))];
  const megabytes = Math.round(statSync(path).size / MIB);
  console.log(
    `${size} entries, ${megabytes} MiB: export ${Math.round(exportMs)} ms, verify ${Math.round(verifyMs)} ms`,
  );
  async function stall() {
    const headers = { authorization: `Bearer ${ledger.token}` };
    const { body } = await fetch(`${ledger.url}/api/v1/audit/export`, { headers });
    await sleep(5000);
    await body.cancel();
  }
  return {
    export: await peakLive(() => exportTo(file(randomUUID()))),
    verify: await peakLive(() => verify(path)),
    'export to a stalled reader': await peakLive(stall),
  };
}

try {
  const logs = [];
  for (const size of SIZES) logs.push(await build(size));
  console.log(logs[0].ledger.core.database.embedded ? 'Embedded' : 'PostgreSQL');
  await compareReads(logs);
  const [short, long] = [await streaming(logs[0]), await streaming(logs[1])];
  for (const what of Object.keys(short)) {
    const figures = `${short[what].toFixed(1)} MiB then ${long[what].toFixed(1)} MiB`;
    atMost(`growth in memory of ${what}, ${figures}`, long[what] - short[what], 4, ' MiB');
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
