import { audit, button, field } from '../support/console.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { TEAM } from '../support/ledger.js';
import { addPerson } from '../support/people.js';
import { startAuthorizationServer, startProtectedServer } from '../support/protected-server.js';
import { keepUnaware } from './decisions/steps.js';

export async function servers(t, ledger, browser) {
  await t.test('an OAuth server is detected, added, and read after a consent', async (t) => {
    const issuer = await startAuthorizationServer(t);
    issuer.takeOver = (request) => {
      if (request.path.includes('/authorize?')) request.path += '&login=editor';
    };
    const server = await startProtectedServer(t, issuer);
    const editor = await addPerson(ledger, { role: 'editor' });
    const page = await browser.open(t, '/servers/-/new', {
      as: editor.id,
      origins: [issuer.origin],
    });
    const oauth = page.getByRole('radio', { name: 'Sign-in with OAuth' });
    await field(page, 'Name').fill('Guarded');
    await field(page, 'URL').fill(server.url);
    t.ok(await oauth.isDisabled());
    await button(page, 'Detect sign-in').click();
    await field(page, 'read').check();
    await field(page, 'write').uncheck();
    t.ok(await oauth.isChecked());
    await audit(t, page);
    await button(page, 'Add server').click();

    await button(page, 'Authorize to read its tools').click();
    await button(page, 'Continue').click();
    await page.getByRole('heading', { name: 'Connect to Guarded' }).waitFor();
    await audit(t, page);
    await page.getByRole('button', { name: 'Continue to' }).click();
    await page.getByRole('link', { name: 'Back to the server' }).click();
    await page.getByRole('link', { name: '1 listed' }).waitFor();
    t.equal(await button(page, 'Publish').count(), 0, 'an editor is not offered publishing');
    await page.getByRole('link', { name: 'Sign-in' }).click();
    t.match(await page.locator('.facts').innerText(), /read as\s+editor\s+Signed in\s+1 person/);
    t.match(issuer.authorizations, [{ scope: /^read$/, resource: server.url }]);
    await audit(t, page);

    await editor.api('PATCH', '/servers/guarded/reader', { driftWatch: true });
    const state = page.locator('.facts').first();
    await page.goto('/servers/guarded');
    t.match(await state.innerText(), /Drift watch\s+On/);
    await ledger.api('PUT', `/teams/${TEAM}/members/${editor.id}`, { role: 'member' });
    await page.reload();
    t.match(await state.innerText(), /Drift watch\s+Off/, 'a lapsed reader watches nothing');
  });

  await t.test('an overdue check shows on the server’s page', async (t) => {
    await ledger.register('late', await startFixture(t), { timeoutSeconds: 1 });
    t.teardown(() => ledger.api('DELETE', '/servers/late'));
    t.intercept(ledger.core.settings, 'HEALTH_CHECK_INTERVAL', { value: 1 });
    const isOverdue = async () => (await ledger.api('GET', '/servers/late')).checkOverdueSince;
    await eventually('its check is overdue', isOverdue);
    const page = await browser.open(t, '/servers/late');
    await page.getByText('Check overdue since').waitFor();
    t.match(await page.locator('.facts').first().innerText(), /Health\s+Check overdue/);
    await audit(t, page);
  });

  await t.test('a tool that works only as a task is shown with that reason', async (t) => {
    const tools = [tool('slow', { execution: { taskSupport: 'required' } })];
    await ledger.register('tasks', await startFixture(t, { tools }));
    const page = await browser.open(t, '/servers/tasks/capabilities');
    await page.getByRole('button', { name: 'slow' }).click();
    t.match(await page.getByRole('dialog').innerText(), /never served\s+.*works only as a task/);
  });

  await t.test('an edit with side effects is saved only after a warning', async (t) => {
    const [first, second] = [
      await startFixture(t),
      await startFixture(t, { tools: [tool('moved')] }),
    ];
    await ledger.publish('edited', first);
    const page = await browser.open(t, '/servers/edited/settings');
    await field(page, 'URL').fill(second.url);
    await page.getByRole('radio', { name: 'Static header' }).check();
    await field(page, 'Header value').fill('Bearer a-long-value');
    const tell = await keepUnaware(page, '**/api/v1/me');
    await button(page, 'Save').click();
    await page.getByText('will leave the catalog until').waitFor();
    t.ok(await button(page, 'Save anyway').isDisabled(), 'it says that it takes no press yet');
    await tell();
    t.match(await ledger.api('GET', '/servers/edited'), { url: first.url, status: 'published' });
    await button(page, 'Save anyway').click();
    await page.getByText('Saved: 1 listed').waitFor();
    await page.getByText('Leave it empty to keep').waitFor();
    t.equal(await field(page, 'Header value').inputValue(), '');
    t.match(await ledger.api('GET', '/servers/edited'), { url: second.url, status: 'pending' });
    t.equal(second.requests.at(-1).headers.authorization, 'Bearer a-long-value');

    await page.goto('/review/edited');
    await page
      .getByRole('article')
      .filter({ hasText: 'since the server was approved' })
      .getByText('/url')
      .waitFor();
    await page.goBack();
    await button(page, 'Delete server').click();
    await field(page, 'Type edited to confirm').fill('edited');
    await button(page, 'Delete').click();
    await page.getByRole('table', { name: 'Servers' }).waitFor();
    t.equal((await ledger.request('GET', '/servers/edited')).status, 404);
  });

  await t.test("a client's file is imported, with the values that it leaves open", async (t) => {
    const fixture = await startFixture(t, { tools: [tool('search')] });
    const mcpServers = {
      Notes: { type: 'http', url: fixture.url, headers: { 'X-Key': '${NOTES_KEY}' } },
      local: { command: 'serve' },
    };
    const page = await browser.open(t, '/servers/-/import');
    const choose = (buffer) =>
      field(page, 'File').setInputFiles({ name: 'mcp.json', mimeType: 'application/json', buffer });
    const text = `\ufeff${JSON.stringify({ mcpServers })}`;
    await choose(Buffer.from(text, 'utf16le'));
    await page.getByText('not UTF-8').waitFor();
    await choose(Buffer.alloc(0));
    await page.getByText('The file is empty').waitFor();
    await choose(Buffer.from(text));
    await field(page, 'NOTES_KEY').fill('the-value');
    await button(page, 'Add 1 server').click();
    await page.getByRole('row', { name: /Notes.*Added 1 listed/ }).waitFor();
    await page.getByRole('row', { name: /local.*Skipped/ }).waitFor();
    t.equal(fixture.requests.at(-1).headers['x-key'], 'the-value');

    const toml = `[mcp_servers.sets]
url = "${fixture.url}?toolsets=logs&key=unshown"
[mcp_servers.local]
command = "serve"
args = ["<img src=x>", "--token", "unshown"]`;
    await choose(Buffer.from(toml));
    await page
      .getByRole('row', { name: /sets.*To add.*Secret.*key.*Plain.*toolsets=logs/ })
      .waitFor();
    t.equal(
      await page.getByRole('group', { name: 'bridge command' }).textContent(),
      "mcp-ledger bridge --port 9001 -- serve '<img src=x>' --token '<secret>'",
    );
    t.notMatch(await page.content(), 'unshown');
    await audit(t, page);
  });

  await t.test('a long list is drawn as it is scrolled, and searched whole', async (t) => {
    const tools = Array.from({ length: 300 }, (_, index) => tool(`tool_${1000 + index}`));
    await ledger.register('long', await startFixture(t, { tools }));
    const page = await browser.open(t, '/servers/long/capabilities');
    await button(page, 'Tool tool_1000').waitFor();
    t.ok((await page.locator('.capabilities li').count()) < 100);
    await page.keyboard.press('End');
    await button(page, 'Tool tool_1099').waitFor();
    await field(page, 'Search capabilities').fill('TOOL_1299');
    await button(page, 'Tool tool_1299').waitFor();
  });

  await t.test('an outage is shown as one, and can be tried again', async (t) => {
    const page = await browser.open(t, 'about:blank');
    await page.route('**/api/v1/servers?*', (route) => route.abort());
    await page.goto('/servers');
    await page.getByRole('alert').getByText('did not answer').waitFor();
    await page.unrouteAll();
    await button(page, 'Try again').click();
    await page.getByRole('link', { name: 'long' }).waitFor();
    await audit(t, page);
  });
}
