import t from 'tap';
import { startJob } from '../../application/jobs.js';
import { createLeases } from '../../infrastructure/replicas/leases.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startReplica, TEAM } from '../support/ledger.js';
import { createStorage, silentLog } from '../support/storage.js';

const skip = process.env.TEST_DATABASE_URL ? false : 'needs TEST_DATABASE_URL';

t.test('two replicas share one installation', { skip }, async (t) => {
  const storage = await createStorage();
  const settings = { ...storage.settings, BOOTSTRAP_ADMIN_TOKEN: 't'.repeat(40) };
  const [a, b] = await Promise.all([startReplica(settings), startReplica(settings)]);
  t.teardown(async () => {
    await Promise.all([a.close(), b.close()]);
    await storage.remove();
  });
  await a.api('POST', '/teams', { slug: TEAM, name: 'Tools' });

  await t.test('starting together makes one admin', async (t) => {
    t.equal([a, b].filter(({ first }) => first).length, 1);
    t.equal(a.core.services.snapshot.current().access.people.size, 1);
  });

  await t.test("a withdrawal on one reaches the other's snapshot unasked", async (t) => {
    const fixture = await startFixture(t, { tools: [tool('a')] });
    const { id } = await b.publish('shared', fixture);
    const audience = () =>
      b.core.services.snapshot.current().catalog.get(id).capabilities[0].audience;
    t.equal(audience(), 'everyone');
    fixture.tools[0].title = 'Changed';
    await a.refresh('shared');
    await eventually('it is withdrawn', () => audience() === 'team');
  });

  await t.test('simultaneous edits on both are all kept', async (t) => {
    const { revision } = await a.api('GET', '/servers/shared');
    const edit = (replica, i) => replica.api('PATCH', '/servers/shared', { name: `Name ${i}` });
    await Promise.all([a, b, a, b, a, b].map(edit));
    t.equal((await b.api('GET', '/servers/shared')).revision, revision + 6);
  });

  await t.test(
    'a job runs on one replica, and another takes over when that one dies',
    async (t) => {
      const runs = { first: 0, second: 0 };
      const start = (name, leases) =>
        startJob({ name: 'test', everyMs: 20, run: async () => runs[name]++ }, leases, silentLog);
      const leases = createLeases(a.core.database);
      let dead = false;
      const mortal = {
        hold: async (...args) => !dead && leases.hold(...args),
        release: async () => {},
      };
      t.teardown(start('first', mortal));
      await eventually('the first runs it', () => runs.first > 0);
      t.teardown(start('second', createLeases(b.core.database)));
      await eventually('it has run for a while', () => runs.first > 10);
      t.equal(runs.second, 0);
      dead = true;
      await eventually('the second takes over', () => runs.second > 0);
    },
  );

  await t.test('the database refuses another log', async (t) => {
    const other = await createStorage({ eventStore: settings.EVENTSTORE_URL ? '' : 'stand-in' });
    t.teardown(other.remove);
    const { EVENTSTORE_URL } = other.settings;
    await t.rejects(startReplica({ ...settings, EVENTSTORE_URL }), /built from another event log/);
  });
});
