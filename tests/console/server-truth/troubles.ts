import { checkAsScheduled } from '../../support/checks.js';
import { audit, button, field } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { authorize, startGuarded } from './adding.js';

const fact = (page, name, value) =>
  page
    .locator('.facts')
    .filter({ hasText: new RegExp(`${name}\\s*${value}`) })
    .waitFor();

export async function troubles(t, { ledger, first, second }) {
  await t.test('a key is tried when it is saved, and by listing the server', async (t) => {
    const fixture = await startFixture(t, { tools: [tool('a')] });
    fixture.intercept = ({ method, headers }, response) =>
      method === 'tools/list' && headers.k !== 'right' && response.writeHead(401).end();
    await first.publish('keyed', fixture, { auth: { mode: 'header', name: 'K', value: 'right' } });
    const page = await first.open(t, '/servers/keyed/settings');
    const tab = (name) => page.getByRole('link', { name, exact: true }).click();
    async function save(key, outcome) {
      await field(page, 'Header value').fill(key);
      await button(page, 'Save').click();
      await page.getByText(outcome).waitFor();
    }
    await save('mistyped', 'Saved, but it could not be read');
    await tab('Overview');
    await button(page, 'Test connection').click();
    await page.getByText('Credentials refused', { exact: true }).waitFor();
    await fact(page, 'Health', 'Failing');
    await audit(t, page);
    await tab('Open its settings');
    await save('right', 'Saved: 1 listed');
    await tab('Health');
    await page.getByRole('row', { name: /Ok\s+Edit/ }).waitFor();
    t.equal(await page.getByText('Failing since').count(), 0);

    fixture.tools[0].description = 'Changed.';
    await checkAsScheduled(ledger, 'keyed');
    await page.goto('/servers/keyed');
    await page.getByText('own gateways serve it now, without review').waitFor();
    await first.api('PATCH', '/servers/keyed', { url: `${fixture.url}/2` });
    await page.reload();
    await page.getByText('own gateways serve it now, at the new URL').waitFor();
  });

  await t.test('drift watch shows as it is, and a reader who left is marked', async (t) => {
    const { issuer, server } = await startGuarded(t);
    await first.register('watched', server, { auth: { mode: 'oauth' } });
    const page = await first.open(t, '/servers/watched', { origins: [issuer.origin] });
    const back = () => page.getByRole('link', { name: 'Back to the server' }).click();
    await authorize(page, 'Authorize to read its tools');
    await back();
    await fact(page, 'Drift watch', 'Off');
    await page.getByRole('link', { name: 'Settings', exact: true }).click();
    await page.getByText('Off for now, despite this switch').waitFor();

    await first.api('PATCH', '/servers/watched/reader', { driftWatch: true });
    await page.goto('/servers/watched/sign-in');
    await authorize(page, 'Re-authorize as me');
    await back();
    await fact(page, 'Drift watch', 'On');
    await page.goto((await first.api('POST', '/servers/watched/authorize', {})).url);
    await page.getByText('Scheduled checks will use it too').waitFor();

    const { id } = (await first.list('/connections')).find((each) => each.server === 'watched');
    await first.api('DELETE', `/connections/${id}`);
    await page.goto('/servers');
    await page.getByRole('row', { name: /watched.*Needs authorizing/ }).waitFor();
    t.match((await second.api('GET', '/servers/watched')).trouble, { code: 'reader_lapsed' });
  });

  await t.test("an archived team's server says so, and leads to the way out", async (t) => {
    await first.api('POST', '/teams', { slug: 'old', name: 'Old' });
    await first.publish('shelved', await startFixture(t, { tools: [tool('a')] }), {}, 'old');
    await first.api('POST', '/teams/old/archive');
    const page = await second.open(t, '/servers');
    const row = page.getByRole('row', { name: /shelved.*Team archived/ });
    await row.getByRole('link').click();
    await page.getByText('A platform admin can restore the team').waitFor();
    t.equal(await page.getByText('Healthy').count(), 0);
    await page.getByRole('link', { name: 'Restore the team' }).click();
    await button(page, 'Restore team').waitFor();
  });
}
