import { firstSignInLink } from '../../interfaces/root/installation.js';
import { audit, button, field } from '../support/console.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';

export async function firstRun(t, ledger, browser) {
  await t.test('the printed link leads from nothing to a gateway that works', async (t) => {
    const fixture = await startFixture(t, { tools: [tool('forecast')] });
    const { url } = await firstSignInLink(ledger.core, ledger.admin);
    const page = await browser.open(t, url, { as: null });
    await button(page, 'Sign in').click();

    await field(page, 'Team name').fill('Tools');
    await audit(t, page);
    await button(page, 'Create team').click();

    await field(page, 'Name').fill('Weather Service');
    await field(page, 'URL').fill(`${fixture.url}?key=1`);
    await button(page, 'Add server').click();
    const refused = page.locator('[aria-invalid="true"]:focus');
    t.equal(await refused.inputValue(), `${fixture.url}?key=1`, 'the field keeps what was typed');
    t.match(await page.locator('.field:has(:focus) .field-error').innerText(), /query/);
    await field(page, 'URL').fill(fixture.url);
    await button(page, 'Add server').click();

    await button(page, 'Publish and review').click();
    await page.getByText('The forecast tool.').waitFor();
    await button(page, 'Approve server').click();
    await button(page.getByRole('dialog'), 'Approve server').click();

    await button(page, 'Create gateway').click();
    await button(page, 'Create key').click();
    await button(page, 'Cursor').click();
    await audit(t, page);
    const { agents } = JSON.parse(await page.locator('pre').innerText()).mcpServers;
    const client = gatewayClient(agents.url, agents.headers.Authorization.replace('Bearer ', ''));
    const { result } = await client.call('weather-service__forecast');
    t.equal(result.content[0].text, 'called forecast');

    await button(page, 'Sign out').click();
    await page.waitForURL('**/sign-in');
    await page.goto('/servers/weather-service');
    await page.waitForURL('**/sign-in?next=%2Fservers%2Fweather-service');
  });
}
