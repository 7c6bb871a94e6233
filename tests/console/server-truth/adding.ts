import { audit, button, field } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { startAuthorizationServer, startProtectedServer } from '../../support/protected-server.js';

/** An authorization server at which whoever arrives is signed in, and a server that it guards. */
export async function startGuarded(t) {
  const issuer = await startAuthorizationServer(t);
  issuer.takeOver = (request) => {
    if (request.path.includes('/authorize?')) request.path += '&login=admin';
  };
  return { issuer, server: await startProtectedServer(t, issuer) };
}

export async function authorize(page, label) {
  await button(page, label).click();
  await button(page, 'Continue').click();
  await page.getByRole('button', { name: 'Continue to' }).click();
}

export async function adding(t, { first, second }) {
  await t.test('the guide leaves a mistyped server for a good one, through OAuth', async (t) => {
    const { issuer, server } = await startGuarded(t);
    const page = await first.open(t, '/start', { origins: [issuer.origin] });
    async function add(name, url) {
      await field(page, 'Name').fill(name);
      await field(page, 'URL').fill(url);
      await button(page, 'Add server').click();
      await page.getByRole('link', { name }).waitFor();
    }
    await add('A typo', `${(await startFixture(t)).url}p`);
    await page.getByRole('alert').getByText('check the URL').waitFor();
    await add('Guarded', server.url);
    await page.getByRole('alert').getByText('It asks for an OAuth sign-in').waitFor();
    t.equal(await page.getByText('Credentials refused').count(), 0);
    await button(page, 'Set up sign-in').click();
    await page.getByRole('dialog').getByRole('radio', { name: 'OAuth', checked: true }).waitFor();
    await audit(t, page);
    await button(page, 'Save').click();

    issuer.answer = ({ state, iss }) => ({ state, iss, error: 'access_denied' });
    await authorize(page, 'Authorize to read its tools');
    await page.getByRole('heading', { name: 'Not connected to Guarded' }).waitFor();
    const back = page.getByRole('link', { name: 'Back to the server' });
    t.equal(await back.getAttribute('href'), '/servers/guarded');
    await page.getByRole('link', { name: 'Back to Get started' }).click();
    issuer.answer = undefined;
    await authorize(page, 'Authorize to read its tools');
    await page.getByRole('link', { name: 'Back to Get started' }).click();

    await button(page, 'Publish and review').click();
    await page.getByText('The search tool.').waitFor();
    await button(page, 'Approve server').click();
    await button(page.getByRole('dialog'), 'Approve server').click();
    await button(page, 'Create gateway').click();
    await button(page, 'Create key').click();
    await page.getByText('Your gateway is ready').waitFor();
    await page.getByRole('img', { name: 'Done' }).nth(4).waitFor();
    t.match(await first.list('/gateways'), [{ portable: true, servers: [{ slug: 'guarded' }] }]);
  });

  await t.test('a second import says what is here, and twins are warned of', async (t) => {
    const fixture = await startFixture(t, { tools: [tool('a')] });
    await first.register('notes', fixture, { auth: { mode: 'header', name: 'K', value: 'old' } });
    const mcpServers = {
      notes: { url: fixture.url, headers: { K: '${NOTES_KEY}' } },
      slashed: { url: `${fixture.url}/` },
      forge: { url: (await startGuarded(t)).server.url },
    };
    const page = await first.open(t, '/servers/-/import');
    await field(page, 'Or paste it').fill(JSON.stringify({ mcpServers }));
    await page.getByRole('row', { name: /notes.*Already here.*key.*not taken/ }).waitFor();
    await page.getByRole('row', { name: /slashed.*same server as "notes"/ }).waitFor();
    await button(page, 'Add 1 server').click();
    const forge = page.getByRole('row', { name: /forge.*Added.*OAuth sign-in/ });
    await button(forge, 'Set up sign-in').waitFor();
    t.equal((await second.request('GET', '/servers/slashed')).status, 404);

    await page.goto('/servers/-/new');
    await field(page, 'URL').fill(`${fixture.url}/`);
    await page.getByText('same server as "notes"').waitFor();
    t.equal((await first.register('again', fixture)).twin, 'notes');
  });
}
