import { button } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { addPerson } from '../../support/people.js';
import { sees, tabBeside } from './following.js';

export async function losing(t, { browser, first, second }) {
  const trio = { slug: 'trio', name: 'Old trio', servers: [{ slug: 'wiki' }] };

  await t.test(
    'a page that has heard nothing cannot delete the next holder of a slug',
    async (t) => {
      await second.publish('wiki', await startFixture(t, { tools: [tool('search')] }));
      await second.api('POST', '/gateways', trio);
      const page = await first.open(t, '/me');
      await page.route('**/api/v1/updates', () => undefined);
      await page.goto('/gateways/trio/settings');
      await page.getByRole('button', { name: /^Delete/ }).click();
      await second.api('DELETE', '/gateways/trio');
      await second.api('POST', '/gateways', { ...trio, name: 'New trio' });
      await page
        .getByRole('dialog')
        .getByRole('button', { name: /^Delete/ })
        .click();
      await sees(page, '"trio" now names another');
      t.match(await second.api('GET', '/gateways/trio'), { name: 'New trio' });
    },
  );

  await t.test('a page says when its grant, its tab or its section is taken away', async (t) => {
    const person = await addPerson(second, { platformRole: 'auditor' });
    await second.api('PATCH', '/gateways/trio', { grants: [{ person: person.id }] });
    const gateway = await browser.open(t, '/gateways/trio', { as: person.id });
    const usage = await tabBeside(gateway, '/gateways/trio/usage');
    const admin = await tabBeside(gateway, '/admin');
    await Promise.all([sees(gateway, 'New trio'), sees(usage, 'New trio'), sees(admin, 'People')]);

    await second.api('PUT', `/people/${person.id}/platform-role`, { role: null });
    for (const page of [usage, admin]) await sees(page, 'You may no longer see this');
    await second.api('PATCH', '/gateways/trio', { grants: [] });
    await sees(gateway, 'you may no longer see it');
    t.equal(await gateway.getByText('New trio').count(), 0);
  });

  await t.test('a review says that its server was deleted, and stays with that one', async (t) => {
    const fixture = await startFixture(t, { tools: [tool('search')] });
    await second.publish('notes', fixture);
    fixture.tools = [tool('search', { description: 'Searches more.' })];
    await second.refresh('notes');
    const page = await first.open(t, '/review/notes');
    await page
      .getByRole('button', { name: /^Reject/ })
      .first()
      .waitFor();
    await second.api('DELETE', '/servers/notes');
    await sees(page, 'It has been deleted');
    t.equal(await page.getByRole('main').getByRole('button').count(), 0);

    await second.register('notes', fixture, { name: 'Other notes' });
    await button(page, 'Open the new one').click();
    await sees(page, 'Other notes');
  });
}
