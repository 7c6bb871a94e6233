// Reviewing the largest change that the limits allow, while a gateway is being called.
import { setTimeout as sleep } from 'node:timers/promises';
import { analyse } from '../../domain/review/comparison.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startServeProcess } from '../support/serve-process.js';
import { createStorage } from '../support/storage.js';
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
      for (let round = 0; round < 9; round++) {
        times.push(await timed(() => analyse({ kind: 'tool', earlier, later })));
      }
      return median(times);
    };
    const [largest, tenfold] = [await cost(CHARACTERS), await cost(10 * CHARACTERS)];
    atMost(`${name}: ${Math.round(largest)} ms; ten times as long`, tenfold / largest, 25, '×');
  }
}

function largestRelease() {
  const shapes = Object.values(SHAPES);
  const entries = (make) =>
    Array.from({ length: 500 }, (_, i) => ({
      ...make(`n${i}`),
      ...shapes[i % shapes.length](CHARACTERS),
    }));
  return {
    tools: entries(tool),
    prompts: entries((name) => ({ name })),
    resources: entries((name) => ({ name, uri: `memo:${name}` })),
    resourceTemplates: entries((name) => ({ name, uriTemplate: `memo:${name}/{id}` })),
  };
}

async function wholeServer() {
  const storage = await createStorage();
  const settings = {
    ...storage.settings,
    RATE_LIMIT_PER_KEY: '1000000',
    RATE_LIMIT_PER_PERSON: '1000000',
  };
  const ledger = await startServeProcess(settings);
  const small = await startFixture(undefined, { tools: [tool('echo')] });
  const large = await startFixture(undefined, { pageSize: 15, ...largestRelease() });
  await ledger.api('POST', '/teams', { slug: 'tools', name: 'Tools' });
  await ledger.publish('small', small);
  const { url, key } = await ledger.gateway('small');
  const client = gatewayClient(url, key);
  await ledger.publish('large', large, { timeoutSeconds: 120 });
  Object.assign(large, largestRelease());
  const { changed } = await ledger.refresh('large');
  atMost('definitions not recorded as changed', 2000 - changed, 0);

  const before = ledger.memory().now;
  let [memory, failed] = [before, 0];
  const latencies = [];
  async function step(what, path) {
    const working = timed(() => ledger.api('GET', `/servers/large/${path}`));
    do {
      const call = () => client.rpc('tools/call', { name: 'small__echo' });
      latencies.push(await timed(async () => (failed += (await call()).result ? 0 : 1)));
      memory = Math.max(memory, ledger.memory().now);
    } while ((await Promise.race([working, sleep(20)])) === undefined);
    console.log(`${what}: ${((await working) / 1000).toFixed(2)} s`);
  }
  await step('The first page of changes', 'changes');
  await step('The same again', 'changes');
  await step('The first page of groups', 'changes/groups');
  console.log(
    `${latencies.length} gateway calls meanwhile, p50 ${median(latencies).toFixed(1)} ms`,
  );
  atMost('their p99', percentile(latencies, 0.99), 100, ' ms');
  atMost('calls that failed', failed, 0);
  atMost('added memory', (memory - before) / MIB, 400, ' MiB');
  await Promise.all([ledger.stop(), small.close(), large.close()]);
  await storage.remove();
}

await oneDefinition();
await wholeServer();
