import { audit, button, field } from '../../support/console.js';
import { startAuthorizationServer } from '../../support/protected-server.js';
import { isSignedBy, startReceiver } from '../../support/receiver.js';
import { confirm, dialog, errorOf, finish, link, row, secretShown } from './steps.js';

export async function admin(t, ledger, page, browser) {
  await page.goto('/admin');

  await t.test('a person is added, given a role, signed in by a link, and erased', async (t) => {
    await button(page, 'Add person').click();
    await field(page, 'Name').fill('Auditor');
    await field(page, 'Email address').fill('auditor@example.com');
    await finish(page, 'Add person');
    await button(page, 'Change role').click();
    await page.getByRole('radio', { name: 'Auditor' }).check();
    await finish(page, 'Change role');
    await button(page, 'Make link').click();
    await button(dialog(page), 'Make link').click();
    const theirs = await browser.open(t, await secretShown(page, 'link'), { as: null });
    await button(theirs, 'Sign in').click();
    await theirs.getByText('Platform auditor').waitFor();

    const read = () => ledger.api('GET', new URL(page.url()).pathname.replace('/admin', ''));
    await confirm(page, 'Suspend');
    t.has(await read(), { status: 'suspended', platformRole: 'auditor' });
    await confirm(page, 'Erase');
    t.has(await read(), { status: 'erased' });
    await link(page, 'People').click();
  });

  await t.test('policies and network rules are saved', async (t) => {
    await link(page, 'Policies').click();
    await page.getByRole('radio', { name: 'Self-publish' }).check();
    const saving = page.waitForRequest((request) => request.method() === 'PATCH');
    await button(page, 'Save').click();
    t.strictSame((await saving).postDataJSON(), { publishingPolicy: 'self_publish' });
    await page.getByText('Policies saved').waitFor();
    t.has(await ledger.api('GET', '/settings'), { publishingPolicy: 'self_publish' });
    await ledger.api('PATCH', '/settings', { publishingPolicy: 'approval_required' });

    await link(page, 'Internal networks').click();
    await button(page, 'New rule').click();
    await field(page, 'Pattern').fill('10.20.0.0/99');
    await button(page, 'Allow network').click();
    t.ok(await errorOf(page, field(page, 'Pattern')));
    await field(page, 'Pattern').fill('10.20.0.0/16');
    await finish(page, 'Allow network');
    t.strictSame(await ledger.list('/networks'), [{ pattern: '10.20.0.0/16', allowHttp: false }]);
    await confirm(page, 'Remove');
    t.strictSame(await ledger.list('/networks'), []);
  });

  await t.test(
    'a provider keeps its secret through an edit, and warns of side effects',
    async (t) => {
      const { urls } = await startAuthorizationServer(t);
      await link(page, 'Providers').click();
      await button(page, 'New provider').click();
      await field(page, 'Name').fill('Code host');
      await field(page, 'Authorization URL').fill(urls.authorizationUrl);
      await field(page, 'Token URL').fill(urls.tokenUrl);
      await field(page, 'Client ID').fill('ledger');
      await field(page, 'Client secret').fill('a-long-client-secret');
      await finish(page, 'Add provider');
      await button(page, 'Edit').click();
      await field(page, 'Client ID').fill('another');
      await page.getByText('Saving this signs everyone out').waitFor();
      await audit(t, page);
      await field(page, 'Client ID').fill('ledger');
      await field(page, 'Name').fill('Renamed');
      await finish(page, 'Save');
      t.has(await ledger.api('GET', '/providers/code-host'), { name: 'Renamed', secretSet: true });
    },
  );

  await t.test("a webhook's test is signed with the secret that was shown", async (t) => {
    const receiver = await startReceiver(t);
    await link(page, 'Webhooks').click();
    await button(page, 'New webhook').click();
    await field(page, 'Name').fill('On call');
    await field(page, 'URL').fill(receiver.url);
    await audit(t, page);
    await button(page, 'Create webhook').click();
    const secret = await secretShown(page, 'signing secret');
    await link(page, 'On call').click();
    await button(page, 'Send a test').click();
    t.ok(isSignedBy(secret, await receiver.received(1)));
    await row(page, 'Delivered').waitFor();
    await confirm(page, 'Delete');
    await page.getByText('No webhooks').waitFor();
    t.strictSame(await ledger.list('/webhooks'), []);
  });

  await t.test('a rename does not undo what somebody else has saved meanwhile', async (t) => {
    await ledger.api('POST', '/teams', { slug: 'contested', name: 'Contested' });
    await ledger.api('PATCH', '/teams/contested', { publishingPolicy: 'self_publish' });
    const { url } = await startReceiver(t);
    const { id } = await ledger.api('POST', '/webhooks', { name: 'Contested', url });
    for (const [screen, route, theirs] of [
      ['/teams/contested/settings', '/teams/contested', { publishingPolicy: 'approval_required' }],
      [`/admin/webhooks/${id}`, `/webhooks/${id}`, { enabled: false }],
      ['/admin/providers', '/providers/code-host', { issuer: new URL(url).origin }],
    ]) {
      await page.goto(screen);
      if (screen.startsWith('/admin')) await button(page, 'Edit').click();
      await field(page, 'Name').fill('Mine');
      await ledger.api('PATCH', route, theirs);
      await button(page, 'Save').click();
      await page.getByRole('log').getByText('saved').waitFor();
      t.has(await ledger.api('GET', route), { name: 'Mine', ...theirs }, route);
    }
    await ledger.api('DELETE', `/webhooks/${id}`);
  });

  await t.test('a projection is rebuilt', async (t) => {
    await link(page, 'Projections').click();
    const asked = page.waitForResponse('**/projections/rebuild');
    await confirm(page, 'Rebuild', row(page, 'webhooks'));
    t.strictSame((await asked).request().postDataJSON(), { names: ['webhooks'] });
    t.equal((await asked).status(), 202);
    await row(page, 'webhooks').getByText('Rebuild finished just now').waitFor();
  });
}
