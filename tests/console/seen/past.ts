import { audit, button, field } from '../../support/console.js';
import { tool } from '../../support/fixture-server.js';
import { published } from './release.js';

const OTHERS = Array.from({ length: 24 }, (_, at) => tool(`t${at + 10}`));
const saying = (description) => [tool('read', { description }), ...OTHERS];

export async function past(t, page, admins) {
  const { ledger, first, second } = admins;
  const server = await published(t, admins, 'past', saying('Reads a file.'));
  const approvedAt = server.revision;
  const row = (text) => page.locator('.capabilities li', { hasText: text }).waitFor();
  const history = (query) => page.goto(`/servers/past/history?${query}`);

  await t.test('a later time shows the new text, and stays as it was typed', async (t) => {
    await history('');
    await row(/read.*Approved.*Reads a file/);
    await server.list(saying('Reads any file.'));
    await field(page, 'Go to').fill('2999-01-31T09:00:05');
    await row(/read.*Changed.*Reads any file/);
    await field(page, 'Go to').blur();
    t.equal(await field(page, 'Go to').inputValue(), '2999-01-31T09:00:05');
    t.equal(new URL(page.url()).searchParams.get('at'), '2999-01-31T00:00:05.999Z');
    t.match(await page.locator('.time-filter').innerText(), 'GMT+9');
    await page.getByText('That time is still to come').waitFor();
  });

  await t.test("a tool's history at a past moment names the approver of that text", async (t) => {
    await second.approvePending('past');
    await history(`at=${approvedAt}`);
    await page.locator('.capabilities button', { hasText: 'read' }).click();
    const dialog = page.getByRole('dialog');
    await button(dialog, 'Its history').click();
    const moment = dialog
      .getByRole('status')
      .filter({ hasText: `The moment shown: revision ${approvedAt}` });
    t.match(await moment.innerText(), `This text was approved by ${first.name}`);
    t.notMatch(await dialog.innerText(), second.name);
    await button(dialog, 'Show later steps').click();
    t.match(
      await dialog.locator('article', { hasText: second.name }).innerText(),
      /Later\s+Another text/,
    );
    await audit(t, page);
  });

  await t.test("a server's approval is a step that lists all that it approved", async (t) => {
    await history(`at=${approvedAt}&view=step`);
    await row(/t33.*Approved/);
    t.equal(await page.locator('.capabilities li').count(), 25);
    await page.getByText('From In review to Published').waitFor();
  });

  await t.test('a comparison takes a time for its start too', async (t) => {
    await button(page, 'Compare').click();
    await field(page, 'From time').fill('2001-01-31T09:00:05');
    await page
      .getByText(/^From before its registration \(31 Jan 2001, 09:00:05 GMT\+9\) to revision/)
      .waitFor();
    t.match(await page.getByText('riskiest first').innerText(), '25 added');
  });

  await t.test('an address that names no moment gets a message, on every page', async (t) => {
    await ledger.gateway('past');
    const faults = {
      '/servers/past/history?at=2026-01-31T09:00:00': 'has no time zone',
      '/servers/past/history?view=compare&from=2026-02-30T09:00:00Z': 'is neither a revision nor',
      '/audit?from=2026-01-31T09:00': 'has no time zone',
      '/audit/calls?to=999': 'is not a time',
      '/gateways/past/calls?from=yesterday': 'is not a time',
      '/gateways/past/past?at=2026-01-31T09:00:00': 'has no time zone',
      '/servers/past/history?at=999': 'is past the latest revision',
    };
    for (const [path, message] of Object.entries(faults)) {
      await page.goto(path);
      t.match(await page.locator('.state', { hasText: 'names no moment' }).innerText(), message);
    }
    await page.getByRole('link', { name: 'Go on without it' }).click();
    await row(/read.*Approved.*Reads any file/);
  });
}
