import t from 'tap';
import { DAY_MS } from '../../../domain/time.js';
import { movableClock } from '../../support/clock.js';
import { tool } from '../../support/fixture-server.js';
import { startLedger, TEAM } from '../../support/ledger.js';
import { outcome } from '../../support/people.js';
import { deployedServer, saying } from '../../support/releases.js';
import { startServeProcess } from '../../support/serve-process.js';
import { createStorage } from '../../support/storage.js';
import { wholeLog } from '../../support/whole-log.js';

t.test(
  'a window closes after 7 days, and a release that is not seen expires after 30',
  async (t) => {
    const { settings, remove } = await createStorage();
    const clock = movableClock(settings.DATA_DIR);
    const ledger = await startServeProcess({ ...settings, ...clock.settings });
    t.teardown(() => ledger.stop('SIGKILL').then(remove));
    await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
    const { path, approveAhead, submit, deploy, statusOf } = await deployedServer(t, ledger);
    const [seen, unseen] = [
      await approveAhead(saying('Two.'), '2'),
      await approveAhead(saying('Three.'), '3'),
    ];
    const undecided = await submit(saying('Four.'), '4');

    await clock.setOffBy(10 * DAY_MS);
    t.equal(await deploy(saying('Two.')), 'ab');
    await clock.setOffBy(16.9 * DAY_MS);
    t.equal(await deploy(saying('One.')), 'ab', 'the window runs from when it was seen');
    t.equal(await deploy(saying('Two.')), 'ab');
    await clock.setOffBy(17.1 * DAY_MS);
    t.equal(await statusOf(seen), 'finished');
    t.equal(await deploy(saying('One.')), 'b');
    t.equal(await statusOf(unseen), 'approved');

    await clock.setOffBy(30.1 * DAY_MS);
    t.equal(await deploy(saying('Three.')), 'b');
    t.same([await statusOf(unseen), await statusOf(undecided)], ['expired', 'expired']);
    t.match(
      await outcome(ledger, 'POST', `${path}/releases/${undecided.id}/approve`, {
        digest: undecided.digest,
      }),
      /^40[49]/,
    );
  },
);

t.test('a release with the most definitions and the longest names is one event', async (t) => {
  const ledger = await startLedger(t);
  const { slug, approveAhead, deploy } = await deployedServer(t, ledger);
  const many = (make) => Array.from({ length: 500 }, (_, n) => make(`x${n}`.padEnd(990, '語')));
  const definitions = {
    tools: Array.from({ length: 500 }, (_, n) => tool(`t${n}`)),
    prompts: many((name) => ({ name })),
    resources: many((name) => ({ name: 'r', uri: `a://${name}` })),
    resourceTemplates: many((name) => ({ name: 'r', uriTemplate: `a://${name}/{x}` })),
  };
  t.match(await approveAhead(definitions), { status: 'approved', listed: 2000 });
  const events = (await wholeLog(ledger.core.store)).filter(
    ({ stream, type }) => stream === `server-${slug}` && type.startsWith('Release'),
  );
  t.same(
    events.map(({ type, data }) => [type, data.definitions.length]),
    [
      ['ReleaseSubmitted', 2000],
      ['ReleaseApproved', 2000],
    ],
  );
  t.equal((await deploy(definitions)).match(/t/g).length, 500);
  t.equal((await ledger.api('GET', `/servers/${slug}`)).pendingChanges, 0);
});
