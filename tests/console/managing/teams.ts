import { signedInBrowser } from '../../support/browser.js';
import { registeredClient } from '../../support/client-sign-in.js';
import { audit, button, field } from '../../support/console.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { apiClient } from '../../support/ledger.js';
import { addPerson } from '../../support/people.js';
import {
  followLink,
  startAuthorizationServer,
  startProtectedServer,
} from '../../support/protected-server.js';
import { confirm, dialog, errorOf, finish, link, row, secretShown } from './steps.js';

export async function teams(t, ledger, page, browser) {
  const person = await addPerson(ledger, { name: 'Support agent' });
  const statusAt = async (slug, key) =>
    (await gatewayClient(`${ledger.url}/mcp/${slug}`, key).rpc('tools/list')).status;

  await t.test('a team is created, and somebody is invited, joins and is promoted', async (t) => {
    await page.goto('/teams');
    await button(page, 'New team').click();
    await field(page, 'Name').fill('Support');
    await finish(page, 'Create team');
    await button(page, 'Invite').click();
    await field(page, 'Email address').fill('not an address');
    await page.getByRole('radio', { name: 'Editor' }).check();
    await button(dialog(page), 'Invite').click();
    t.match(await errorOf(page, field(page, 'Email address')), 'Must be an email address');
    await audit(t, page);
    await field(page, 'Email address').fill(person.email);
    await finish(page, 'Invite');

    const theirs = await browser.open(t, '/me/invitations', { as: person.id });
    await button(theirs, 'Accept').click();
    await theirs.getByText('No open invitations').waitFor();
    t.match((await person.api('GET', '/me')).teams, [{ slug: 'support', role: 'editor' }]);

    await page.reload();
    await button(row(page, 'Owner'), 'Leave').click();
    t.match(await dialog(page).getByRole('alert').innerText(), 'owner');
    await finish(page, 'Cancel');
    await button(row(page, person.name), 'Role').click();
    await page.getByRole('radio', { name: /^Admin/ }).check();
    await finish(page, 'Change role');
    t.match((await person.api('GET', '/me')).teams, [{ role: 'admin' }]);
  });

  await t.test(
    "a service account's key works until its team is archived or it is revoked",
    async (t) => {
      await ledger.gateway('desk', { team: 'support', servers: [{ slug: 'files' }] });
      await page.goto('/teams/support/service-accounts');
      await button(page, 'New account').click();
      await field(page, 'Name').fill('Nightly');
      await finish(page, 'Create account');
      await button(page, 'New key').click();
      await field(page, 'Name').fill('Runner');
      await button(page, 'Create key').click();
      const key = await secretShown(page, 'gateway key');
      t.equal(await statusAt('desk', key), 200);
      t.notMatch(await page.content(), key);

      await link(page, 'Settings').click();
      await confirm(page, 'Archive team');
      t.equal(await statusAt('desk', key), 401);
      await confirm(page, 'Restore team');
      t.equal(await statusAt('desk', key), 200);
      await link(page, 'Service accounts').click();
      await link(page, 'Nightly').click();
      await confirm(page, 'Revoke');
      t.equal(await statusAt('desk', key), 401);
    },
  );

  await t.test('a person makes a token, and ends a client and a connection', async (t) => {
    const visitor = await signedInBrowser(ledger, person.id);
    const client = await registeredClient(ledger.url, 'desk');
    const { access_token } = await client.signIn(visitor);
    const issuer = await startAuthorizationServer(t);
    const guarded = await startProtectedServer(t, issuer);
    await ledger.register('guarded', guarded, { auth: { mode: 'oauth' } }, 'support');

    const theirs = await browser.open(t, '/me/tokens', { as: person.id });
    await button(theirs, 'New token').click();
    await field(theirs, 'Name').fill('Script');
    await button(theirs, 'Create token').click();
    const script = apiClient(ledger.url, await secretShown(theirs, 'management token'));
    t.equal((await script.api('GET', '/me')).id, person.id);

    await link(theirs, 'Signed-in clients').click();
    t.equal(await statusAt('desk', access_token), 200);
    await confirm(theirs, 'Revoke', row(theirs, 'Test agent'));
    t.equal(await statusAt('desk', access_token), 401);

    await link(theirs, 'Connections').click();
    await button(theirs, 'Connect').click();
    await field(theirs, 'Server').selectOption('guarded');
    await button(theirs, 'Continue').click();
    await theirs.getByRole('heading', { name: 'Connect to guarded' }).waitFor();
    await followLink(visitor, theirs.url(), 'agent');
    await theirs.goto('/me/connections');
    await row(theirs, 'Connected').waitFor();
    await audit(t, theirs);
    await confirm(theirs, 'Disconnect');
    t.strictSame(await person.list('/connections'), []);
    t.ok(issuer.revoked.length > 0);
  });
}
