import { exec } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { audit, button, field } from '../support/console.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { TEAM } from '../support/ledger.js';
import { addPerson } from '../support/people.js';
import { startTwoAdmins } from '../support/two-admins.js';
import { confirm, dialog, link, row } from './managing/steps.js';

const CLONE = join(import.meta.dirname, '../../..');

const { ledger, browser, first, second } = await startTwoAdmins(t);
const tools = [
  tool('describe', { description: 'Better than taking a screenshot.' }),
  tool('take_screenshot', { title: 'Capture the page' }),
  tool('zoom'),
];
const camera = await startFixture(t, { tools });
await first.publish('camera', camera);
const guest = await addPerson(ledger, { name: 'Guest' });
const page = await second.open(t, '/audit', { timezoneId: 'UTC' });

await t.test('a tool is found, says how to get it, and leads back to the search', async (t) => {
  const theirs = await browser.open(t, '/catalog', { as: guest.id });
  const names = () => theirs.locator('tbody .capability-name').allInnerTexts();
  await field(theirs, 'Search the catalog').fill('take screenshots');
  await theirs.getByText('2 matches').waitFor();
  await row(theirs, 'zoom').waitFor({ state: 'detached' });
  t.strictSame(await names(), ['take_screenshot', 'describe']);

  await link(theirs, 'Tool take_screenshot').click();
  await theirs.getByText('camera__take_screenshot').waitFor();
  t.match(await theirs.getByRole('main').innerText(), /Team\s+Tools[^]*ask .*Second admin/);
  await audit(t, theirs, 'light', 'dark');
  const address = theirs.url();
  await theirs.goBack();
  t.equal(await field(theirs, 'Search the catalog').inputValue(), 'take screenshots');
  await theirs.goForward();
  await link(theirs.getByLabel('Breadcrumbs'), 'Catalog').click();
  t.equal(await field(theirs, 'Search the catalog').inputValue(), 'take screenshots');

  await second.gateway('camera', { grants: [{ person: guest.id }] });
  await theirs.goto(address);
  await link(row(theirs, 'camera'), 'Connect').waitFor();
  t.equal(await theirs.getByText('How to get access').count(), 0);

  await camera.close();
  await first.api('POST', '/servers/camera/checks');
  await theirs.goto('/catalog?q=camera__zoom');
  await row(theirs, 'zoom').getByText('Failing').waitFor();
  await first.api('POST', '/servers/camera/withdraw');
  await theirs.goto(address);
  await theirs.getByText('Not in the catalog').waitFor();
});

await t.test('entries say who did what, up to and with the second that To names', async (t) => {
  const invitation = { email: guest.email, role: 'editor' };
  const { id } = await first.api('POST', `/teams/${TEAM}/invitations`, invitation);
  await guest.api('POST', `/invitations/${id}/accept`);
  const { at, index } = (await first.list('/audit?action=member.set')).at(-1);
  const joined = 'Guest became editor of the team tools by First admin’s invitation';
  await page.goto(`/audit?entry=${index}`);
  await dialog(page).getByText(joined).waitFor();
  await button(page, 'Close').click();

  const typed = at.slice(0, 19).replace(/:00$/, '');
  const filtered = page.waitForResponse(/\/audit\?.*to=/);
  await field(page, 'To').fill(typed);
  t.ok((await (await filtered).json()).items.some((entry) => entry.index === index));
  await page.reload();
  t.equal(await field(page, 'To').inputValue(), typed);
  await row(page, 'First admin invited Guest to the team tools as editor').waitFor();
  await row(page, 'approved the server camera with the tools describe, take_screenshot').waitFor();
});

await t.test('a rebuild shows its end, and who asked for it', async () => {
  await page.goto('/admin/projections');
  await confirm(page, 'Rebuild', row(page, 'timeline'));
  await row(page, 'timeline').getByText('Rebuild finished').waitFor();
  await page.goto('/audit?action=projection.*');
  await row(page, 'Second admin started a rebuild of timeline').waitFor();
});

await t.test('the command shown verifies the files beside it, in a clone', async (t) => {
  const folder = await mkdtemp(join(CLONE, 'dist', 'downloads-'));
  t.teardown(() => rm(folder, { recursive: true }));
  await page.goto('/audit');
  await button(page, 'Export').click();
  for (const name of ['Download entries', 'Download checkpoint', 'Download key']) {
    const saving = page.waitForEvent('download');
    await dialog(page).getByText(name).click();
    const saved = await saving;
    await saved.saveAs(join(folder, saved.suggestedFilename()));
  }
  await audit(t, page);
  const command = await dialog(page).getByRole('group', { name: 'command' }).innerText();
  const env = { ...process.env, npm_config_offline: 'true' };
  const { stdout } = await promisify(exec)(command, { cwd: folder, env });
  t.match(stdout, /^Verified: \d+ entries/);
});
