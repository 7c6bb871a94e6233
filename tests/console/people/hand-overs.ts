import { createTestBrowser, openLink } from '../../support/browser.js';
import { button } from '../../support/console.js';
import { addPerson, outcome } from '../../support/people.js';
import { dialog, finish, row } from '../managing/steps.js';

export async function handOvers(t, { ledger, first, second, page }) {
  const { api } = ledger;
  const newcomer = (name) => api('POST', '/people', { name, email: `${name}@example.com` });
  const appoint = (team, { id }) => api('PUT', `/teams/${team}/members/${id}`, { role: 'owner' });
  async function signIn({ id }) {
    const visitor = createTestBrowser();
    const { url } = await api('POST', `/people/${id}/sign-in-link`);
    await visitor.submit(await openLink(visitor, url), {}, { until: ledger.url });
  }

  await t.test(
    'no team is left to a suspended owner, but a last owner can be suspended',
    async (t) => {
      const away = await addPerson(ledger, { name: 'Away' });
      await api('POST', `/people/${away.id}/suspend`);
      await api('POST', '/teams', { slug: 'held', name: 'Held' });
      await appoint('held', away);
      await page.goto('/teams/held');
      await button(row(page, first.name), 'Leave').click();
      t.match(await dialog(page).getByRole('alert').innerText(), 'No other owner');
      t.ok(await button(dialog(page), 'Leave').isDisabled());
      await finish(page, 'Cancel');
      const self = `/teams/held/members/${first.id}`;
      for (const [method, path, body] of [
        ['POST', '/teams/held/leave'],
        ['PUT', self, { role: 'admin' }],
        ['DELETE', self],
      ]) {
        t.equal(await outcome(first, method, path, body), '409 last_owner');
      }

      const owner = await addPerson(ledger, { role: 'owner', team: 'held' });
      await api('POST', '/teams/held/leave');
      t.equal(await outcome(second, 'DELETE', `/people/${owner.id}`), '409 last_owner');
      t.match(await api('GET', `/people/${owner.id}/impact?action=suspend`), {
        refusal: undefined,
        effects: [{ code: 'teams_without_owner', items: [{ id: 'held' }] }],
      });
      await second.api('POST', `/people/${owner.id}/suspend`);
      await page.getByText('No owner of this team can get in').waitFor();
    },
  );

  await t.test('only a platform admin hands a team to somebody who has not been in', async (t) => {
    const [owner, heir] = [await addPerson(ledger), await newcomer('heir')];
    await api('POST', '/teams', { slug: 'given', name: 'Given' });
    await appoint('given', heir);
    t.equal(await outcome(first, 'POST', '/teams/given/leave'), '204');
    await appoint('given', owner);
    t.equal(await outcome(owner, 'POST', '/teams/given/leave'), '409 last_owner');
    await signIn(heir);
    t.equal(await outcome(owner, 'POST', '/teams/given/leave'), '204');
  });

  await t.test('the platform keeps an admin who can get in', async (t) => {
    const successor = await newcomer('successor');
    const setRole = (admin, { id }, role) =>
      outcome(admin, 'PUT', `/people/${id}/platform-role`, { role });
    await setRole(first, successor, 'admin');
    await api('POST', `/people/${successor.id}/sign-in-link`);
    await api('POST', `/people/${successor.id}/enrolment-code`);
    const both = await Promise.all([first, second].map((each) => setRole(each, each, null)));
    t.same(both.toSorted(), ['200', '409 last_admin'], 'of two who step down at once');
    if (both[0] === '200') await setRole(second, first, 'admin');
    await setRole(first, second, null);

    for (const team of ['tools', 'support']) await appoint(team, second);
    t.equal(await outcome(first, 'POST', `/people/${first.id}/suspend`), '409 last_admin');
    t.equal(await outcome(first, 'DELETE', `/people/${first.id}`), '409 last_admin');
    await page.goto(`/admin/people/${first.id}`);
    await button(page, 'Erase').click();
    t.match(
      await dialog(page).getByRole('alert').innerText(),
      'No other platform admin can get in',
    );
    await signIn(successor);
    await dialog(page).getByText('No other platform admin has a management token').waitFor();
    t.equal(await outcome(first, 'DELETE', `/people/${first.id}`), '204');
  });
}
