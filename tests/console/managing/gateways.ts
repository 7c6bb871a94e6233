import { audit, button, field } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { TEAM } from '../../support/ledger.js';
import { confirm, dialog, errorOf, link, pick, row, secretShown } from './steps.js';

export async function gateways(t, ledger, page) {
  const tools = [tool('read', { description: 'Opens a ledger.' }), tool('write'), tool('erase')];
  const files = await startFixture(t, { tools });
  await ledger.publish('files', files);
  let agent;

  await t.test('the catalog is searched, and shows a whole definition', async (t) => {
    await page.goto('/catalog');
    await row(page, 'write').waitFor();
    await field(page, 'Search the catalog').fill('opens ledger');
    await row(page, 'write').waitFor({ state: 'detached' });
    await link(page, 'Tool read').click();
    await page.getByText('files__read').waitFor();
    t.match(await page.getByRole('main').innerText(), /Opens a ledger\.[^]*inputSchema/);
  });

  await t.test('a gateway is created with named tools and a grant, and used', async (t) => {
    await ledger.api('POST', '/gateways', { slug: 'taken', name: 'Taken', servers: [] });
    await page.goto('/gateways');
    await link(page, 'New gateway').click();
    await field(page, 'Name').fill('Taken');
    await pick(page, 'Add a server', 'files');
    await button(page, 'By name').click();
    await button(page, 'Create gateway').click();
    await page.getByRole('group', { name: 'files' }).getByText('Tick at least one').waitFor();
    for (const name of ['read', 'write']) await page.getByRole('checkbox', { name }).check();
    await pick(page, 'Grant to a team', TEAM);
    await button(page, 'Create gateway').click();
    t.match(await errorOf(page, field(page, 'Slug')), 'is taken');
    await audit(t, page);
    await field(page, 'Name').fill('Agents');
    await button(page, 'Create gateway').click();

    await link(page, 'Connect').click();
    await button(page, 'New key').click();
    await field(page, 'Name').fill('Laptop');
    await button(page, 'Create key').click();
    const pasted = await dialog(page).getByRole('group', { name: 'configuration' }).innerText();
    const [, url, key] = /(http:\S+) --header "Authorization: Bearer (\S+)"/.exec(pasted);
    t.equal(await secretShown(page, 'gateway key'), key);
    agent = gatewayClient(url, key);
    t.strictSame(await agent.toolNames(), ['files__read', 'files__write']);
  });

  await t.test(
    'a gateway says why it withholds a tool, who called, and what it served',
    async (t) => {
      for (const name of ['read', 'read', 'write', 'erase']) await agent.call(`files__${name}`);
      const before = new Date().toISOString();
      files.tools = [tools[0], tool('write', { description: 'Now does more.' }), tools[2]];
      await ledger.refresh('files');

      await page.goto('/gateways/agents');
      t.match(await row(page, 'write').innerText(), 'Changed since it was approved');
      await page.getByText('(write). A platform admin can approve the change.').waitFor();
      await link(page, 'Review files').waitFor();
      t.match(await row(page, 'read').innerText(), 'Served');
      await link(page, 'Usage').click();
      t.match(await page.locator('.stats').innerText(), /Calls\s+4\s+Errors\s+0\s+Refused\s+1/);
      await link(row(page, 'read'), '2').click();
      await button(page, 'Clear Capability').waitFor();
      await row(page, 'files__read').first().waitFor();
      t.equal(await row(page, 'files__').count(), 2);

      await page.goto(`/gateways/agents/past?at=${before}`);
      await row(page, 'write').waitFor();
      const inTokyo = new Date(Date.parse(before) + 9 * 3_600_000).toISOString();
      t.match(await field(page, 'As of').inputValue(), inTokyo.slice(0, 16));
      await button(page, 'Now').click();
      await page.getByRole('heading', { name: '1 capability on' }).waitFor();
      await row(page, 'read').getByRole('link').click();
      await dialog(page).getByText('server.approve').waitFor();

      await page.goto('/gateways/agents/past');
      await field(page, 'As of').fill('2001-01-01T09:00');
      await page.getByText('No such gateway at that time').waitFor();
      t.equal(new URL(page.url()).searchParams.get('at'), '2001-01-01T00:00:00.000Z');
    },
  );

  await t.test(
    "a deleted server's successor is taken up, and a deleted gateway remembered",
    async (t) => {
      await ledger.publish('reused', files);
      await ledger.api('PATCH', '/gateways/taken', { servers: [{ slug: 'reused' }] });
      await ledger.api('DELETE', '/servers/reused');
      await ledger.publish('reused', files);
      await page.goto('/gateways/taken/settings');
      await button(page, 'Use the new server').click();
      await button(page, 'Save').click();
      await row(page, '3 of 3').waitFor();
      const at = new Date().toISOString();
      await link(page, 'Settings').click();
      await confirm(page, 'Delete gateway');
      t.equal((await ledger.request('GET', '/gateways/taken')).status, 404);
      await page.goto(`/gateways/taken/past?at=${at}`);
      await page.getByRole('heading', { name: '3 capabilities on' }).waitFor();
    },
  );
}
