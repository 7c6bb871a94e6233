import { cliOf } from '../../support/cli.js';
import { signedInBrowser } from '../../support/browser.js';
import { audit, button } from '../../support/console.js';
import { eventually } from '../../support/eventually.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { addPerson, outcome } from '../../support/people.js';
import {
  followLink,
  startAuthorizationServer,
  startProtectedServer,
} from '../../support/protected-server.js';
import { startReceiver } from '../../support/receiver.js';
import { confirm, dialog, finish, row } from '../managing/steps.js';

const section = (page, name) => dialog(page).getByRole('region', { name }).innerText();

export async function departures(t, { ledger, second, browser, page, fixture }) {
  const { api, url } = ledger;
  const cli = cliOf(ledger);
  const at = '/teams/support';
  await api('POST', '/teams', { slug: 'support', name: 'Support' });
  await ledger.publish('tickets', fixture, {}, 'support');
  await ledger.gateway('desk', { team: 'support', servers: [{ slug: 'tickets' }] });
  await ledger.gateway('shared', { servers: [{ slug: 'files' }], grants: [{ team: 'support' }] });
  await ledger.gateway('theirs', { team: 'tools', servers: [{ slug: 'tickets' }] });
  await api('POST', `${at}/webhooks`, { name: 'Pager', url: (await startReceiver(t)).url });
  const account = await api('POST', `${at}/service-accounts`, { name: 'Nightly' });
  const statusOf = async ({ key }) =>
    (await gatewayClient(`${url}/mcp/desk`, key).rpc('tools/list')).status;
  const issue = (by, name) => by.api('POST', `${at}/service-accounts/${account.id}/keys`, { name });
  const teamAdmin = (name) => addPerson(ledger, { name, role: 'admin', team: 'support' });
  const ours = await issue(ledger, 'Ours');

  await t.test('suspending says what goes on, and can revoke issued keys', async (t) => {
    const leaver = await teamAdmin('Leaver');
    const key = await issue(leaver, 'Runner');
    await leaver.api('POST', `${at}/invitations`, { email: 'guest@example.com' });
    const guarded = await startProtectedServer(t, await startAuthorizationServer(t));
    await ledger.register('guarded', guarded, { auth: { mode: 'oauth' } }, 'support');
    const visitor = await signedInBrowser(ledger, leaver.id);
    await followLink(visitor, (await leaver.api('POST', '/servers/guarded/authorize')).url, 'one');

    await page.goto(`/admin/people/${leaver.id}`);
    await button(page, 'Suspend').click();
    t.match(
      await section(page, 'What stops'),
      /invitations that they sent[^]*connection[^]*guarded/,
    );
    const goesOn = await section(page, 'What goes on');
    t.match(goesOn, /Runner, of Nightly \(team support\)[^]*Pager/);
    t.notMatch(goesOn, 'Ours');
    await audit(t, page);
    await page.getByRole('switch', { name: 'Also revoke the 1 key' }).click();
    await finish(page, 'Suspend');
    // The dialog goes when the page hears of the suspension, which the revocations follow.
    await eventually('the key is revoked', async () => (await statusOf(key)) === 401);
    t.equal(await statusOf(ours), 200);
    await row(page, 'First token').getByText('Suspended', { exact: true }).waitFor();

    const { url: link } = await api('POST', '/me/sign-in-link');
    await confirm(page, 'Reinstate');
    t.equal((await visitor.api(url, 'GET', '/me')).status, 401, 'the old session stays ended');
    t.equal(await outcome(leaver, 'GET', '/me'), '200');
    t.ok(await ledger.core.services.links.inspect(link), "another's link is left alone");
  });

  await t.test('the CLI says the same, and revokes only when asked', async (t) => {
    const [erased, removed] = [await teamAdmin('Erased'), await teamAdmin('Removed')];
    const [kept, revoked] = [await issue(erased, 'Kept'), await issue(removed, 'Revoked')];
    const tried = await cli(`people erase ${erased.email} --dry-run`);
    t.match(tried.stdout, /What goes on:[^]*Kept, of Nightly[^]*add --revoke-issued-keys/);
    t.match(await cli(`people erase ${erased.email}`), { code: 7, stderr: /Kept, of Nightly/ });
    t.equal(await outcome(erased, 'GET', '/me'), '200');
    t.match(await cli(`people erase ${erased.email} --yes`), { code: 0 });
    t.match(await cli(`members remove support ${removed.email} --revoke-issued-keys`), { code: 0 });
    t.same([await statusOf(kept), await statusOf(revoked)], [200, 401]);
  });

  await t.test('a member who leaves learns nothing that is for admins', async (t) => {
    const former = await teamAdmin('Former admin');
    await issue(former, 'Old');
    const codes = async (asker) =>
      (await asker.api('GET', `${at}/members/${former.id}/impact`)).effects.map(({ code }) => code);
    await api('PUT', `${at}/members/${former.id}`, { role: 'member' });
    t.ok((await codes(ledger)).includes('issued_keys'));
    t.same(await codes(former), ['membership', 'team_gateways', 'granted_gateways', 'work']);
  });

  await t.test('invitations and keys follow their sender and their team', async (t) => {
    const [sender, guest] = [await teamAdmin('Sender'), await addPerson(ledger)];
    await sender.api('POST', `${at}/invitations`, { email: guest.email });
    const theirs = await browser.open(t, '/me/invitations', { as: guest.id });
    await button(theirs, 'Accept').waitFor();
    await eventually(
      'the other replica',
      async () => (await outcome(second, 'DELETE', `${at}/members/${sender.id}`)) === '204',
    );
    await row(theirs, 'Lapsed').waitFor();
    t.equal(await button(theirs, 'Accept').count(), 0);
    await page.goto(at);
    await row(page, guest.email).getByText('Lapsed').waitFor();
    await api('POST', `${at}/invitations`, { email: guest.email });

    await page.goto(`${at}/settings`);
    await button(page, 'Archive team').click();
    const stops = await section(page, 'What stops');
    t.match(stops, /members lose the platform gateways that are granted to it.*\s+shared/);
    t.match(stops, /Other gateways lose its servers.\s+theirs \(team tools\)/);
    t.match(await section(page, 'What goes on'), 'Pager');
    await finish(page, 'Archive team');
    await page.goto(`${at}/service-accounts/${account.id}`);
    t.match(await row(page, 'Ours').innerText(), /Team archived\s+.*can restore it/);
    await row(theirs, 'Team archived').waitFor();
    await button(theirs, 'Decline').click();
    await theirs.getByText('No open invitations').waitFor();
    await confirm(page, 'Restore team');
    await row(page, 'Ours').getByText('Expires').waitFor();
  });
}
