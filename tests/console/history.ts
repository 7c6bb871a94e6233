import { audit, button } from '../support/console.js';
import { startFixture, tool } from '../support/fixture-server.js';

export async function history(t, ledger, browser) {
  await t.test('the scrubber shows any moment, and its links compare two', async (t) => {
    const fixture = await startFixture(t, {
      tools: [tool('read', { description: 'Reads a file.' })],
    });
    await ledger.publish('past', fixture);
    fixture.tools = [tool('read', { description: 'Reads any file.' }), tool('write')];
    await ledger.refresh('past');
    await ledger.approvePending('past');
    const [, , , , firstReading] = await ledger.list('/servers/past/timeline');

    const page = await browser.open(t, '/servers/past/history');
    const shows = (text) => page.locator('.capabilities li', { hasText: text }).waitFor();
    const slider = page.getByRole('slider', { name: 'Moment' });
    await shows(/read.*Approved.*Reads any file/);
    await slider.press('ArrowLeft');
    await shows(/read.*Changed.*Reads any file/);
    await slider.press('ArrowLeft');
    await shows(/read.*Approved.*Reads a file/);
    t.equal(await page.locator('.capabilities li').count(), 1);
    await audit(t, page);

    await page.goto(`/servers/past/history?at=${firstReading.at}`);
    await shows(/read.*New.*Reads a file/);
    await page.getByRole('group', { name: 'at that moment' }).getByText('Private').waitFor();
    await page.goto('/servers/past/history?at=2001-01-01T00:00:00+01:00');
    await page.getByText('It was not registered yet').waitFor();

    await button(page, 'Compare').click();
    await page.getByRole('slider', { name: 'To' }).press('End');
    await page.getByRole('slider', { name: 'From' }).fill('3');
    await page.getByText('1 added, 1 changed, riskiest first').waitFor();
    const shared = await browser.open(t, page.url(), { viewport: { width: 400, height: 800 } });
    t.equal(await shared.locator('del').innerText(), 'a');
    t.equal(await shared.locator('ins').innerText(), 'any');
    await audit(t, shared, 'dark');
  });
}
