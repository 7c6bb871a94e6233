import { field } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { TEAM } from '../../support/ledger.js';
import { startReceiver } from '../../support/receiver.js';

export const sees = (page, text) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();

export async function tabBeside(page, path) {
  const tab = await page.context().newPage();
  await tab.goto(path);
  return tab;
}

export async function following(t, { first, second }) {
  await t.test('seven tabs follow an outage, a recovery and a deletion', async (t) => {
    const fixture = await startFixture(t, { tools: [tool('search')] });
    await second.register('docs', fixture);
    const list = await first.open(t, '/servers');
    const overview = await tabBeside(list, '/servers/docs');
    const health = await tabBeside(list, '/servers/docs/health');
    const settings = await tabBeside(list, '/servers/docs/settings');
    const others = [];
    for (const path of ['/me', '/me', '/me']) others.push(await tabBeside(list, path));
    await Promise.all([sees(list, 'Healthy'), sees(overview, 'Healthy')]);
    await field(settings, 'Name').fill('Half a thought');

    fixture.intercept = (_, response) => response.writeHead(500).end();
    await second.api('POST', '/servers/docs/checks');
    for (const page of [list, overview, health]) await sees(page, /Failing/);

    // The tab that holds the stream goes, and another takes it up.
    for (const tab of others) await tab.close();
    fixture.intercept = undefined;
    await second.api('POST', '/servers/docs/checks');
    await Promise.all([sees(list, 'Healthy'), sees(overview, 'Healthy')]);
    await health
      .getByText(/Failing/)
      .first()
      .waitFor({ state: 'detached' });
    await second.api('PATCH', '/servers/docs', { name: 'Handbook' });
    const title = (page) => page.getByRole('heading', { name: 'Handbook' });
    for (const page of [overview, health, settings]) await title(page).waitFor();
    t.equal(await field(settings, 'Name').inputValue(), 'Half a thought');

    await second.api('DELETE', '/servers/docs');
    for (const page of [overview, health]) {
      await title(page).waitFor({ state: 'detached' });
      await sees(page, 'It has been deleted');
    }
    t.equal(await overview.getByRole('main').getByRole('button').count(), 0);
    await list.getByRole('link', { name: 'Handbook' }).waitFor({ state: 'detached' });
  });

  await t.test("a webhook's card follows its receiver's failure and recovery", async (t) => {
    const receiver = await startReceiver(t);
    const body = { name: 'Chat', url: receiver.url };
    const { id } = await second.api('POST', `/teams/${TEAM}/webhooks`, body);
    const page = await first.open(t, `/teams/${TEAM}/webhooks/${id}`);
    const card = page.locator('.facts');
    await sees(card, 'Nothing sent');
    for (const [status, shown] of [
      [204, /Working/],
      [500, /Failing/],
      [204, /Working/],
    ]) {
      receiver.status = Number(status);
      await second.api('POST', `/webhooks/${id}/test`);
      await sees(card, shown);
    }
    t.notMatch(await card.innerText(), /Failing/);
  });
}
