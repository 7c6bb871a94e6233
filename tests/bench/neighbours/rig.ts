import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { startFixture } from '../../support/fixture-server.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { TEAM } from '../../support/ledger.js';
import { addPerson } from '../../support/people.js';
import { startServeProcess } from '../../support/serve-process.js';
import { createStorage } from '../../support/storage.js';

const HEAP_MIB = 512;
const LIVE_MEMORY = new URL('live-memory.js', import.meta.url).href;
const NEVER_REACHED = '1000000000';

async function startSteadyCaller(ledger) {
  const child = fork(join(import.meta.dirname, 'steady-caller.js'));
  const [url] = await once(child, 'message');
  await ledger.publish('steady', { url });
  const gateway = await ledger.gateway('steady');
  const person = await addPerson(ledger, { role: 'member' });
  const { key } = await person.api('POST', '/keys', { name: 'steady' });
  async function ask(message) {
    child.send(message);
    return (await once(child, 'message'))[0];
  }
  await ask({ url: gateway.url, key });
  return {
    /** The calls that it has made since it was last asked, once they have all ended. */
    calls: () => ask({}),
    stop: () => child.kill('SIGKILL'),
  };
}

/**
 * A replica with a small heap, and a steady caller who is a person of their own. `row.before` may
 * work on the storage first, and gives further settings.
 */
export async function startRig(row, serverUrl) {
  const storage = await createStorage({ serverUrl });
  const undo = [storage.remove];
  const teardown = (step) => undo.push(step);
  const { NODE_OPTIONS = '', ...own } = (await row.before?.(storage.settings, teardown)) ?? {};
  const settings = {
    ...storage.settings,
    RATE_LIMIT_PER_KEY: NEVER_REACHED,
    RATE_LIMIT_PER_PERSON: NEVER_REACHED,
    METRICS_TOKEN: randomBytes(32).toString('base64url'),
    NODE_OPTIONS: `--max-old-space-size=${HEAP_MIB} --import=${LIVE_MEMORY} ${NODE_OPTIONS}`,
    ...own,
  };
  const ledger = await startServeProcess(settings);
  teardown(() => ledger.stop('SIGKILL'));
  await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  const steady = await startSteadyCaller(ledger);
  teardown(steady.stop);
  const server = (options) => startFixture({ teardown }, options);
  return {
    ledger,
    settings,
    steady,
    teardown,
    server,
    /** The bytes of heap and buffers that survive a full collection, which stalls the replica. */
    async liveBytes() {
      const { run } = ledger;
      const from = run.stderr.length;
      run.child.kill('SIGUSR2');
      const printed = () => /^live (\d+)\n/m.exec(run.stderr.slice(from))?.[1];
      return Number(await eventually('it has collected', printed));
    },
    /** Publishes a new server, and gives it with a client of a gateway that selects it. */
    async served(slug, options) {
      const fixture = await server(options);
      await ledger.publish(slug, fixture);
      const { url, key } = await ledger.gateway(slug);
      return { fixture, client: gatewayClient(url, key) };
    },
    async stop() {
      for (const step of undo.reverse()) await step();
    },
  };
}

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** How often each value occurs, as "3 a, 1 b". */
export const tally = (values) =>
  [...new Set(values)]
    .map((value) => `${values.filter((each) => each === value).length} ${String(value)}`)
    .join(', ');
