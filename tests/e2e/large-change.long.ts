import t from 'tap';
import { cliOf } from '../support/cli.js';
import { failStoringAfter } from '../support/failing-store.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { wholeLog } from '../support/whole-log.js';

t.setTimeout(600_000);

/** The most that a server may list, under the longest names. */
function largest(description) {
  const names = Array.from({ length: 500 }, (_, i) => `${i}`.padEnd(990, 'n'));
  return {
    tools: names.map((name) => tool(name, { description })),
    prompts: names.map((name) => ({ name, description })),
    resources: names.map((name) => ({ name: 'r', uri: `memo:${name}`, description })),
    resourceTemplates: names.map((name) => ({
      name: 't',
      uriTemplate: `t:${name}/{id}`,
      description,
    })),
  };
}

t.test('beside release 0.1.0, 2,000 changes are withdrawn in events that it reads', async (t) => {
  t.setTimeout(600_000);
  const ledger = await startLedger(t);
  const { sql, store } = ledger.core;
  const fixture = await startFixture(t, largest('Approved.'));
  await ledger.publish('large', fixture, { timeoutSeconds: 120 });
  await sql`update projection_checkpoints set release = '0.1.0' where name = 'health'`;
  Object.assign(fixture, largest('Changed.'));
  failStoringAfter(store, 0);
  t.equal((await ledger.request('POST', '/servers/large/refresh')).status, 500);
  t.same(await ledger.list('/catalog/servers').then(([server]) => server?.capabilities ?? 0), 0);
  t.same(new Set((await wholeLog(store)).map(({ metadata }) => metadata.version)), new Set([1]));
});

t.test('2,000 changed definitions are withdrawn in one event, whatever follows', async (t) => {
  t.setTimeout(600_000);
  const ledger = await startLedger(t);
  const fixture = await startFixture(t, largest('Approved.'));
  await ledger.publish('large', fixture, { timeoutSeconds: 120 });
  const served = async () => (await ledger.list('/catalog/servers'))[0]?.capabilities ?? 0;
  async function failMidway(description) {
    Object.assign(fixture, largest(description));
    const mend = failStoringAfter(ledger.core.store, 100);
    t.equal((await ledger.request('POST', '/servers/large/refresh')).status, 500);
    mend();
    await ledger.restart();
    t.equal(await served(), 0);
  }
  t.equal(await served(), 2000);

  await failMidway('Changed.');
  const last = (await wholeLog(ledger.core.store))
    .filter((e) => e.stream === 'server-large')
    .slice(-2);
  t.match(last, [
    { type: 'ServerApproved' },
    {
      type: 'CapabilitiesOutdated',
      metadata: { version: 2, audit: { action: 'capability.outdate' } },
    },
  ]);
  t.match(await ledger.list('/servers/large/timeline'), [
    { summary: /^Withdrew 2000 definitions/ },
  ]);
  t.match((await cliOf(ledger)('history large')).stdout, /ithdrew 2,?000 definitions/);

  Object.assign(fixture, largest('Approved.'));
  t.match(await ledger.refresh('large'), { ok: true, changed: 2000 });
  t.equal(await served(), 2000, 'the server went back to what was approved');

  await failMidway('Changed again.');
  t.match(await ledger.refresh('large'), { ok: true, changed: 2000 });
  t.equal(await served(), 0);
  t.match(await ledger.api('GET', '/servers/large'), { pendingChanges: 2000 });
});
