import { button } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { startReceiver } from '../../support/receiver.js';
import { finish, row } from '../managing/steps.js';

export async function webhooks(t, ledger, page, second) {
  const receiver = await startReceiver(t);
  const events = ['review.requested', 'server.failing'];
  const { id } = await ledger.api('POST', '/webhooks', { name: 'Hook', url: receiver.url, events });
  const path = `/webhooks/${id}`;
  const state = (text) => page.getByRole('definition').getByText(text, { exact: true }).waitFor();
  await page.goto(`/admin${path}`);

  await t.test(
    "a webhook's card agrees with its rows, which offer only real retries",
    async (t) => {
      Object.assign(receiver, { status: 503, headers: { 'retry-after': '50' } });
      await button(page, 'Send a test').click();
      await state('Failing');
      await row(page, 'A test is sent once').waitFor();
      await ledger.publish('told', await startFixture(t, { tools: [tool('a')] }));
      const notice = row(page, 'review.requested');
      await notice.getByText(/Next attempt: in \d+ seconds/).waitFor();
      t.equal(await button(page, 'Retry').count(), 1);

      await second.api('PATCH', path, { enabled: false });
      await notice.getByText('while the webhook is disabled').waitFor();
      t.notMatch(await notice.innerText(), /Retry|Next attempt/);
      await second.api('PATCH', path, { enabled: true });
      receiver.status = 204;
      await button(notice, 'Retry').click();
      await notice.getByText('Delivered').waitFor();
      await state('Working');
    },
  );

  await t.test('two edits of its event types merge by item', async (t) => {
    await button(page, 'Edit').click();
    await page.getByRole('checkbox').first().check();
    await second.api('PATCH', path, { events: ['review.requested', 'server.recovered'] });
    await page.getByText('added server.recovered; removed server.failing').waitFor();
    await finish(page, 'Save');
    const saved = await ledger.api('GET', path);
    t.same(saved.events, ['change.waiting', 'review.requested', 'server.recovered']);
  });
}
