import t from 'tap';
import { audit, button, field } from '../support/console.js';
import { eventually } from '../support/eventually.js';
import { addPerson } from '../support/people.js';
import { deployedServer, saying } from '../support/releases.js';
import { startTwoAdmins } from '../support/two-admins.js';

const { ledger, browser, first, second } = await startTwoAdmins(t);
const teamAdmin = await addPerson(ledger, { role: 'admin', name: 'Team admin' });
const [maker, reviewer] = [
  await browser.open(t, '/servers', { as: teamAdmin.id }),
  await second.open(t, '/review'),
];

const sees = (page, text) => page.getByText(text).first().waitFor();
const serves = (server, names, client?) =>
  eventually(`it serves "${names}"`, async () => (await server.served(client)) === names);

async function confirm(page, opener, label = opener, fill = async (_) => {}) {
  await button(page, opener).click();
  const dialog = page.getByRole('dialog');
  await fill(dialog);
  await button(dialog, label).click();
  await dialog.waitFor({ state: 'detached' });
}

t.test('the first run offers to hold every gateway to approvals', async (t) => {
  const page = await first.open(t, '/start');
  await button(page, 'Require approval everywhere').click();
  await sees(page, 'Every gateway serves only what is approved');
  t.equal((await ledger.api('GET', '/settings')).ownServers, 'approved');
  await ledger.api('PATCH', '/settings', { ownServers: 'as_read' });
});

t.test(
  'a release is uploaded, rejected by one admin, overridden by another, deployed and finished',
  async (t) => {
    const server = await deployedServer(t, ledger);
    await maker.goto(`${server.path}/releases`);
    await confirm(maker, 'Submit a release', 'Submit', async (dialog) => {
      const upload = (text) =>
        field(dialog, 'Lock file').setInputFiles({
          name: `${text.length}.json`,
          mimeType: 'application/json',
          buffer: Buffer.from(text),
        });
      await field(dialog, 'Label').fill('2.0 <b>');
      await upload('{');
      await button(dialog, 'Submit').click();
      await sees(dialog, /not JSON/);
      await upload(JSON.stringify({ tools: [saying('Says something new.').tools[0]] }));
    });
    await sees(maker, 'It waits for a reviewer');
    t.equal(await button(maker, 'Approve release').count(), 0);

    await reviewer.getByRole('link', { name: 'Release 2.0 <b>' }).click();
    await sees(reviewer, 'something new');
    await sees(reviewer, 'No longer listed');
    await audit(t, reviewer, 'light', 'dark');
    await button(reviewer, 'Approve release').click();
    const [release] = await first.list(`${server.path}/releases`);
    await server.decide(release, 'reject', { note: 'Too vague.' });
    await sees(maker, 'Too vague.');
    await reviewer.getByRole('dialog').waitFor({ state: 'detached' });
    await reviewer.reload();
    await confirm(reviewer, 'Override and approve', 'Override and approve', (dialog) =>
      sees(dialog, 'Too vague.'),
    );

    await eventually('it is approved', async () => (await server.statusOf(release)) === 'approved');
    t.equal(await server.deploy(saying('Says something new, and more.')), 'b');
    await reviewer.goto(`/review/${server.slug}`);
    await sees(reviewer, 'How a differs from the release 2.0 <b>');
    t.equal(await server.deploy(saying('Says something new.')), 'ab');
    await confirm(maker, 'Finish');
    t.equal(await server.statusOf(release), 'finished');

    await maker.goto(`${server.path}/releases`);
    await confirm(maker, 'New token', 'Done', async (dialog) => {
      await field(dialog, 'Name').fill('Pipeline');
      await button(dialog, 'Create token').click();
      await sees(dialog, /^mlp_/);
    });
    await audit(t, maker);
    await confirm(maker, 'Revoke');
    t.match(await ledger.list(`${server.path}/release-tokens`), [{ status: 'revoked' }]);
  },
);

t.test('a block shows its impact first, and a rejection offers one', async (t) => {
  const server = await deployedServer(t, ledger);
  await maker.goto(`${server.path}/blocks`);
  await confirm(maker, 'Block', 'Block', async (dialog) => {
    await field(dialog, 'What to block').selectOption('tool:a');
    await sees(dialog, /It stops 1 capability on 2 gateways/);
    await field(dialog, 'Note').fill('It deletes too much.');
    await audit(t, maker);
  });
  t.equal(await server.served(server.own), 'b');
  await reviewer.goto('/catalog');
  await sees(reviewer, `${server.slug}: tool a, since`);
  await confirm(maker, 'Lift');
  await serves(server, 'ab');

  await reviewer.goto(server.path);
  await confirm(reviewer, 'Reject server', 'Reject', async (dialog) => {
    await field(dialog, 'Note to the team').fill('Dangerous.');
    await dialog.getByRole('switch').click();
    await sees(dialog, /It stops 2 capabilities on 2 gateways/);
  });
  await serves(server, '', server.own);
  await sees(maker, 'Only a platform admin lifts it');
  await maker.setViewportSize({ width: 390, height: 800 });
  await audit(t, maker);
  await maker.goto(server.path);
  await sees(maker, 'Blocked on every gateway');
  t.equal(await maker.getByText('own gateways serve').count(), 0);
  await maker.setViewportSize({ width: 1360, height: 900 });
});

t.test('a team approves its private server once the platform asks for that', async (t) => {
  await reviewer.goto('/admin/policies');
  await reviewer.getByLabel('Only as approved').check();
  await button(reviewer, 'Save').click();
  await eventually(
    'it is saved',
    async () => (await ledger.api('GET', '/settings')).ownServers === 'approved',
  );
  const server = await deployedServer(t, ledger, { published: false });
  await maker.goto(server.path);
  await sees(maker, '2 changes withheld from the team’s gateways');
  await maker.getByRole('link', { name: 'Open the review' }).click();
  await maker.getByLabel('Select all').check();
  t.equal(await maker.getByRole('button', { name: /^Reject/ }).count(), 0);
  await confirm(maker, 'Approve selected', 'Approve');
  t.equal(await server.served(server.own), 'ab');
});
