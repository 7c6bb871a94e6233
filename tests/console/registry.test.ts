import t from 'tap';
import { requireBrowser, startBrowser, violations } from '../support/console.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';

requireBrowser();
const ledger = await startLedger(t);
const browser = await startBrowser(t, ledger);

t.test('the list of servers shows each one', async (t) => {
  await ledger.publish('files', await startFixture(t, { tools: [tool('search')] }));
  const page = await browser.open(t, '/servers');
  await page.getByRole('link', { name: 'files' }).waitFor();
  t.strictSame(await violations(page), []);
});
