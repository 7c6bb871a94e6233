import { cliOf } from '../../support/cli.js';
import { audit, button } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { outcome } from '../../support/people.js';
import { dialog, link, row } from '../managing/steps.js';
import { gatewayOf } from './calls.js';

export async function deleted(t, { ledger, maker, consumer, pages }) {
  const wiki = await startFixture(t, { tools: [tool('find')] });
  await ledger.publish('wiki', wiki);
  const agent = await gatewayOf(consumer, 'agents', 'trio', 'wiki');
  await (await agent()).call('wiki__find');
  const [call] = await consumer.list('/calls?gateway=trio');
  const { id } = await consumer.api('PATCH', '/gateways/trio', { name: 'Old trio' });
  await consumer.api('DELETE', '/gateways/trio');
  const tab = (page, name) => link(page.getByRole('navigation', { name: 'Gateway' }), name).click();

  await t.test("a deleted gateway's old address leads to its past", async (t) => {
    const page = pages.consumer;
    await page.goto('/gateways/trio');
    await page.getByText('This gateway was deleted').waitFor();
    await audit(t, page);
    await tab(page, 'In the past');
    await row(page, 'find').waitFor();
    t.strictSame(await maker.list('/deleted-gateways'), [], 'another team does not learn of it');
  });

  await gatewayOf(maker, 'tools', 'trio', 'wiki');

  await t.test('a gateway on a reused slug has no calls and no past of the old one', async (t) => {
    const page = pages.admin;
    await page.goto(`/gateways/trio/past?at=${call.at}`);
    await page.getByText('No such gateway at that time').waitFor();
    await tab(page, 'Calls');
    await page.getByText('No calls yet').waitFor();
    await tab(page, 'Usage');
    await page.getByText('No calls in this period').waitFor();
    t.strictSame(await ledger.list('/calls?gateway=trio'), []);
    t.strictSame(await consumer.list('/calls?gateway=trio'), [call], 'its own team still finds it');
    t.equal(await outcome(ledger, 'GET', `/calls?gatewayId=${id}`), '400 invalid_input');
  });

  await t.test('the old one is found from the list, a call and its deletion', async (t) => {
    const page = pages.consumer;
    await page.goto('/gateways');
    await link(page, 'Deleted gateways').click();
    await link(page, 'Old trio').click();
    await tab(page, 'Usage');
    await row(page, 'find').waitFor();
    await tab(page, 'Calls');
    await button(page, 'Tool wiki__find').click();
    await link(dialog(page), 'What it could serve then').click();
    await page.getByRole('heading', { name: '1 capability on' }).waitFor();

    const [{ index }] = await consumer.list('/audit?action=gateway.delete');
    await page.goto(`/audit?entry=${index}`);
    await dialog(page).getByRole('link', { name: 'What it could serve' }).click();
    await page.getByRole('heading', { name: 'Old trio' }).waitFor();
    await row(page, 'find').waitFor();

    const cli = cliOf(ledger);
    t.match((await cli('gateways deleted trio')).stdout, id);
    t.match((await cli(`calls --gateway trio --gateway-id ${id}`)).stdout, 'wiki__find');
    t.match((await cli(`audit served trio --id ${id}`)).stdout, 'could serve 1 capability');
  });

  await t.test('a server on a reused slug has no calls of the old one', async (t) => {
    await ledger.api('DELETE', '/servers/wiki');
    await ledger.register('wiki', wiki);
    t.strictSame(await ledger.list('/calls?server=wiki'), []);
    t.strictSame(await ledger.list(`/calls?server=wiki&serverId=${call.serverId}`), [call]);
  });
}
