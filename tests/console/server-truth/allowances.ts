import { startAppServer } from '../../support/app-fixture.js';
import { audit, button, field } from '../../support/console.js';
import { tool } from '../../support/fixture-server.js';
import { TEAM } from '../../support/ledger.js';

export async function allowances(t, { first }) {
  await t.test('a server gets what it needs, and its reviewer sees that', async (t) => {
    const inputSchema = { type: 'object', properties: { n: { type: 'int' } } };
    const fixture = await startAppServer(t, tool('count', { inputSchema }));
    fixture.page._meta = { ui: { permissions: { camera: {} } } };
    const { intercept } = fixture;
    fixture.intercept = (request, response) =>
      intercept(request) ||
      (request.path === '/old' && response.writeHead(308, { location: '/mcp' }).end());
    const more = [{ name: 'X-B', value: 'second-secret' }];
    const auth = { mode: 'header', name: 'X-A', value: 'first-secret', more };
    await first.register('board', { url: `${fixture.origin}/old` }, { auth });
    const page = await first.open(t, '/servers/board');
    const dialog = page.getByRole('dialog');
    await button(page, 'Use this URL').click();
    await button(dialog, 'Use this URL').click();
    await page.getByText('Saved: 2 listed').waitFor();
    const { digest } = await first.api('POST', '/servers/board/publish');
    await first.api('POST', '/servers/board/approve', { digest });

    await button(page.getByRole('group', { name: 'Apps: on' }), 'Turn on').click();
    await dialog.getByText('will leave the catalog').waitFor();
    await button(dialog, 'Turn on').click();
    await page.getByText('back to review: what it is allowed has changed').waitFor();

    await page.getByRole('link', { name: 'Settings', exact: true }).click();
    await page.getByRole('switch', { name: 'Instructions' }).click();
    await field(page, 'Largest message (MiB)').fill('8');
    await button(page, 'Remove secret 1').click();
    await button(page, 'Add a secret').click();
    await field(page, 'Header 2 name').fill('X-C');
    await button(page, 'Add a query parameter').click();
    await field(page, 'Name of query parameter 1').fill('api_key');
    await field(page, 'Value of query parameter 1').fill('a\u200b');
    await button(page, 'Save').click();
    await page.getByText('Names a credential').waitFor();
    await field(page, 'Name of query parameter 1').fill('sets');
    await button(page, 'Save').click();
    await field(page, 'Header 2 value').and(page.locator('[aria-invalid=true]')).waitFor();
    await field(page, 'Header 2 value').fill('third-secret');
    await first.api('PATCH', '/servers/board', {
      query: { region: 'eu' },
      auth: { mode: 'header', name: 'X-A', more: [{ name: 'X-B' }, { name: 'X-D', value: 'd' }] },
    });
    await page.getByText('Query parameters: added region=eu').waitFor();
    await button(page, 'Save').click();
    await page.getByText('will be erased').waitFor();
    await audit(t, page);
    await button(page, 'Save anyway').click();
    await page.getByText('Saved: 4 listed').waitFor();
    const { headers, query } = fixture.requests.at(-1);
    const sent = ['a', 'b', 'c', 'd'].map((letter) => headers[`x-${letter}`]);
    t.same(sent, [undefined, 'second-secret', 'third-secret', 'd']);
    t.same(query.split('&').sort(), ['region=eu', 'sets=a%E2%80%8B']);
    t.match(await first.api('GET', '/servers/board'), { maxMessageBytes: 8 * 1024 * 1024 });

    await page.goto('/review/board');
    await page.getByText('Asks for a new permission').waitFor();
    await page.getByText("The page's own text is not shown").waitFor();
    await button(page, 'Approve server').click();
    const allowed = dialog.getByRole('region', { name: 'An approval also allows' });
    t.match(await allowed.innerText(), /Instructions[^]*Apps[^]*sets=aU\+200B/);
    await audit(t, page);
    await button(dialog, 'Approve server').click();
    await page.getByText('Published board').waitFor();

    const gateway = { slug: 'boards', name: 'Boards', team: TEAM, servers: [{ slug: 'board' }] };
    await first.api('POST', '/gateways', gateway);
    await page.goto('/gateways/boards');
    await page.getByRole('row', { name: /count.*providers may refuse every tool/ }).waitFor();
    await page.getByRole('link', { name: 'Open its settings' }).click();
    await page.getByRole('switch', { name: 'Portable' }).click();
    await button(page, 'Save').click();
    await page.getByRole('row', { name: /count.*Left out/ }).waitFor();
  });
}
