// What a server can do to its neighbours.
import { deepEqual, equal, ok } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { concurrently } from '../../../application/concurrently.js';
import { eventually } from '../../support/eventually.js';
import { tool } from '../../support/fixture-server.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { TEAM } from '../../support/ledger.js';
import { largestRelease } from '../largest-server.js';
import { atMost, timed } from '../report.js';
import { times } from './rig.js';

const INTERVAL_SECONDS = 5;

const UNFINISHED = Buffer.alloc(1_000_000, ' ');

const properties = (length, make) => Object.fromEntries(times(length, (n) => [`p${n}`, make(n)]));

const slowSchema = (name, schema) => ({
  name,
  async prepare({ ledger, served }) {
    const { fixture } = await served('slow', { tools: [tool('plain')] });
    return async () => {
      fixture.tools.push(tool('slow', { outputSchema: { type: 'object', ...schema } }));
      equal((await ledger.refresh('slow')).added, 1);
      const [change] = await ledger.list('/servers/slow/changes');
      const listed = await ledger.list('/servers/slow/capabilities');
      const { invalid } = listed.find((each) => each.name === change.name);
      return invalid ?? 'valid';
    };
  },
});

const largest = {
  name: 'Two servers of the largest size',
  async prepare({ ledger, server }) {
    return async () => {
      for (const slug of ['first', 'second']) {
        // One character beyond Latin-1 doubles what a text takes as a string.
        const examples = (n) => ({ examples: `${slug} ${n} ж`.padEnd(63_000, ' and so on') });
        const fixture = await server({ ...largestRelease(examples), pageSize: 15 });
        const { refresh } = await ledger.register(slug, fixture, { timeoutSeconds: 120 });
        equal(refresh.added, 2000);
        await fixture.close();
      }
      for (const slug of ['first', 'second']) await ledger.api('DELETE', `/servers/${slug}`);
      return 'read, held together, and deleted';
    };
  },
};

const pastLimit = {
  name: 'A tool grows past a limit',
  async prepare({ ledger, served }) {
    const { fixture, client } = await served('grown', { tools: [tool('grown'), tool('kept')] });
    return async () => {
      fixture.tools[0] = tool('grown', { examples: 'x'.repeat(70_000) });
      equal((await ledger.refresh('grown')).error.code, 'too_large');
      equal((await client.call('grown__grown')).error.code, -32602);
      deepEqual(await client.toolNames(), ['grown__kept']);
      return 'withdrawn';
    };
  },
};

const hung = {
  name: '200 hung servers',
  before: () => ({ HEALTH_CHECK_INTERVAL: `${INTERVAL_SECONDS}s` }),
  async prepare({ ledger, server, served }) {
    const stuck = await server({ tools: [tool('stuck')] });
    // The healthy server stands among the others, whether they are taken by name or by age.
    const register = (prefix) =>
      concurrently(times(100, Number), 4, (n) => ledger.register(`${prefix}-${n}`, stuck));
    await register('a');
    const { fixture, client } = await served('healthy', {
      tools: times(100, (n) => tool(`t${n}`, { description: 'Some words. '.repeat(100) })),
    });
    await register('z');
    return async () => {
      // Half hang at once, and half near the end of a large answer.
      stuck.intercept = (_, response) =>
        stuck.requests.length % 2 === 0 || response.writeHead(200).write(UNFINISHED) || true;
      const waits = [];
      // The changes span the moment at which the first hung checks time out.
      for (const n of times(4, Number)) {
        await sleep(6000);
        fixture.tools[n] = tool(`t${n}`, { description: 'Changed.' });
        const isGone = async () => !(await client.toolNames()).includes(`healthy__t${n}`);
        waits.push(await timed(() => eventually('the change is withdrawn', isGone, 60)));
      }
      ok(
        stuck.requests.filter(({ aborted }) => aborted).length >= 100,
        'Too few checks have timed out',
      );
      await stuck.close();
      const seconds = Math.max(...waits) / 1000;
      atMost('Slowest of 4 withdrawals', seconds, 2 * INTERVAL_SECONDS, ' s');
      return `withdrawn within ${seconds.toFixed(1)} s`;
    };
  },
};

const listeners = {
  name: 'A withdrawal on 500 listening gateways',
  async prepare({ ledger, server, teardown }) {
    const description = 'It does what its name says. '.repeat(8);
    const fixtures = [];
    for (const n of times(10, Number)) {
      const tools = times(500, (index) => tool(`t${index}`, { description }));
      fixtures.push(await server({ tools, pageSize: 500 }));
      await ledger.publish(`s${n}`, fixtures[n]);
    }
    const servers = times(10, (n) => ({ slug: `s${n}` }));
    const hangUp = new AbortController();
    teardown(() => hangUp.abort());
    const clients = [];
    const keys = await Promise.all(times(10, () => ledger.api('POST', '/keys', { name: 'key' })));
    await concurrently(times(500, Number), 4, async (n) => {
      const slug = `g${n}`;
      await ledger.api('POST', '/gateways', {
        slug,
        name: slug,
        servers,
        grants: [{ team: TEAM }],
      });
      const client = gatewayClient(`${ledger.url}/mcp/${slug}`, keys[n % keys.length].key);
      clients.push({ client, stream: await client.listen({}, { signal: hangUp.signal }) });
    });
    return async () => {
      fixtures[0].tools[0] = tool('t0', { description: 'Changed.' });
      await ledger.refresh('s0');
      const areTold = () => clients.every(({ stream }) => stream.messages.length > 0);
      await eventually('every client is told', areTold, 120);
      await concurrently(clients, 50, async ({ client }) => {
        const names = [];
        let cursor;
        do {
          const { result } = await client.rpc('tools/list', { cursor });
          names.push(...result.tools.map(({ name }) => name));
          cursor = result.nextCursor;
        } while (cursor);
        equal(names.length, 4999);
        ok(!names.includes('s0__t0'));
      });
      return 'all told, and all listed again';
    };
  },
};

export const SERVER_ROWS = [
  slowSchema('A schema with 2,000 relative ids', {
    $id: `https://example.com/${'a/'.repeat(15_000)}`,
    allOf: times(2000, (n) => ({ $id: n.toString(36) })),
  }),
  slowSchema('Three patterns of 3,400 Unicode classes', {
    properties: properties(3, (n) => ({ type: 'string', pattern: '\\P{L}'.repeat(3400) + n })),
  }),
  largest,
  pastLimit,
  hung,
  listeners,
];
