import { button } from '../../support/console.js';
import { startFixture } from '../../support/fixture-server.js';
import { row } from '../managing/steps.js';
import { card, known, published } from '../seen/release.js';
import { saying } from './steps.js';

export async function obstacles(t, admins, { theirs }) {
  const { api } = admins.ledger;
  const mail = await published(t, admins, 'mail', saying({ send: 'Sends.' }));
  await mail.list(saying({ send: 'Sends twice.' }));
  const approve = button(card(theirs, 'send'), 'Approve');

  await t.test('an archived team has nothing in the inbox, and no buttons', async (t) => {
    await theirs.goto('/review/mail');
    await approve.waitFor();
    await api('POST', '/teams/tools/archive');
    await theirs.getByText('Its team is archived').waitFor();
    await approve.waitFor({ state: 'detached' });
    await theirs.goto('/review?state=archived');
    t.match(await row(theirs, 'mail').innerText(), 'Team archived');
    t.strictSame(await admins.second.list('/review-queue'), []);
    await api('POST', '/teams/tools/restore');
  });

  await t.test('a review says that its server is disabled, unread or deleted', async (t) => {
    await theirs.goto('/review/mail');
    await approve.waitFor();
    await api('PATCH', '/servers/mail', { enabled: false });
    await theirs.getByText('The server is disabled').waitFor();

    const away = await startFixture(t, { tools: [] });
    await away.close();
    await api('PATCH', '/servers/mail', { enabled: true, url: away.url });
    await known(admins, 'mail');
    await theirs.reload();
    await theirs.getByText('It has not been read at its new URL').waitFor();
    t.notMatch(await theirs.getByRole('main').innerText(), 'lists nothing');
    t.ok(await button(theirs, 'Approve server').isDisabled());

    await api('DELETE', '/servers/mail');
    await theirs
      .getByText(/deleted/)
      .first()
      .waitFor();
    t.equal(await theirs.getByRole('button', { name: /Approve|Reject/ }).count(), 0);
  });
}
