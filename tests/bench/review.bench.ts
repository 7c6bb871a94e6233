// Reviewing the largest change that the limits allow, while a gateway is being called.
import { setTimeout as sleep } from 'node:timers/promises';
import { analyse } from '../../domain/review/comparison.js';
import { largestRelease, startBesideGateway } from './largest-server.js';
import { atMost, median, percentile, timed } from './report.js';

const MIB = 2 ** 20;
const CHARACTERS = 60_000;

let seed = 1;
const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;

function textOf(pieces, length) {
  const parts = [];
  for (let size = 0; size < length;)
    size += (parts[parts.length] = pieces[random(pieces.length)]).length;
  return parts.join('');
}

const WORDS = 'the a of to if when file user read send tool other list page'.split(' ');
const prose = (length) =>
  textOf(
    WORDS.map((word) => `${word} `),
    length,
  );
const parameters = (length) =>
  Object.fromEntries(
    Array.from({ length: 99 }, (_, i) => [
      `p${i}`,
      { description: textOf(['-', '+'], length / 104) },
    ]),
  );

/** What is hardest for the word diff, for the phrase rules and for the list of findings. */
const SHAPES = {
  'unrelated prose': (length) => ({ notes: prose(length) }),
  'two symbols at random': (length) => ({ notes: textOf(['-', '+'], length) }),
  'a phrase that never completes': (length) => ({
    notes: textOf(['cc to ', 'send to a '], length),
  }),
  'a finding every few characters': (length) => ({
    notes: textOf(['\u200ba', ' .env'], length * 0.7),
  }),
  '99 rewritten parameters': (length) => ({
    inputSchema: { type: 'object', properties: parameters(length) },
  }),
};

async function oneDefinition() {
  for (const [name, make] of Object.entries(SHAPES)) {
    const cost = async (length) => {
      const [earlier, later] = [make(length), make(length)].map((each) => JSON.stringify(each));
      const times = [];
      for (let round = 0; round < 3; round++) {
        const started = process.cpuUsage();
        const { edits } = analyse({ kind: 'tool', earlier, later });
        const { user, system } = process.cpuUsage(started);
        if (edits.length === 0) throw new Error(`${name}: no edit was found`);
        times.push((user + system) / 1000);
      }
      return median(times);
    };
    const [largest, tenfold] = [await cost(CHARACTERS), await cost(10 * CHARACTERS)];
    atMost(
      `${name}: ${Math.round(largest)} ms of CPU; ten times as long`,
      tenfold / largest,
      25,
      '×',
    );
  }
}

const shapes = Object.values(SHAPES);
const release = () => largestRelease((i) => shapes[i % shapes.length](CHARACTERS));

async function wholeServer() {
  const { ledger, large, call, failedCalls, remove } = await startBesideGateway();
  Object.assign(large, release());
  await ledger.publish('large', large, { timeoutSeconds: 120 });
  Object.assign(large, release());
  const { changed } = await ledger.refresh('large');
  atMost('definitions not recorded as changed', 2000 - changed, 0);

  const before = ledger.memory().now;
  let memory = before;
  const [atRest, latencies] = [[], []];
  while (atRest.length < 300) atRest.push(await sleep(20).then(() => timed(call)));
  async function step(what, path) {
    let page;
    const working = timed(async () => (page = await ledger.api('GET', `/servers/large/${path}`)));
    do {
      latencies.push(await timed(call));
      memory = Math.max(memory, ledger.memory().now);
    } while ((await Promise.race([working, sleep(20)])) === undefined);
    if (page.total !== 2000) throw new Error(`${what}: a total of ${page.total}`);
    console.log(`${what}: ${((await working) / 1000).toFixed(2)} s`);
  }
  await step('The first page of changes', 'changes');
  await step('The same again', 'changes');
  await step('The first page of groups', 'changes/groups');
  for (const [when, times] of Object.entries({ before: atRest, meanwhile: latencies })) {
    const [p50, p99] = [0.5, 0.99].map((share) => percentile(times, share).toFixed(1));
    console.log(`${times.length} gateway calls ${when}: p50 ${p50} ms, p99 ${p99} ms`);
  }
  atMost('p99 of calls meanwhile', percentile(latencies, 0.99), 100, ' ms');
  atMost('calls that failed', failedCalls(), 0);
  atMost('added memory', (memory - before) / MIB, 400, ' MiB');
  await remove();
}

await oneDefinition();
await wholeServer();
