import { randomUUID } from 'node:crypto';
import { audit, button, field } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { sees, tabBeside } from './following.js';

export async function interrupted(t, { ledger, first, second }) {
  await t.test('an ended session leads to sign-in and back, with what was typed', async (t) => {
    await second.register('mail', await startFixture(t, { tools: [tool('send')] }));
    await second.api('POST', '/servers/mail/publish');
    const review = await first.open(t, '/review/mail');
    const log = await tabBeside(review, '/audit');
    await button(log, 'Export').click();
    await review
      .getByRole('button', { name: /^Reject/ })
      .first()
      .click();
    const dialog = review.getByRole('dialog');
    await dialog.getByRole('textbox').fill('It must ask first.');
    await log.getByText('Download entries').waitFor();

    await second.api('DELETE', `/people/${first.id}/sessions`);
    await sees(dialog, 'Your session has ended');
    await audit(t, review);
    await dialog.getByRole('button', { name: /^Reject/ }).click();
    await sees(dialog.getByRole('alert'), 'Sign in again');
    t.notMatch(await review.locator('body').innerText(), /Bearer/);
    await log.getByText('Download entries').click();
    await sees(log.getByRole('log'), 'Your session has ended');

    const opening = review.context().waitForEvent('page');
    await dialog.getByRole('link', { name: 'use a new tab' }).click();
    const tab = await opening;
    const command = { actor: first.id, requestId: randomUUID() };
    const { url } = await ledger.core.services.links.issue(command, first.id, 'self');
    await field(tab, 'Sign-in link').fill(url);
    await button(tab, 'Continue').click();
    await button(tab, 'Sign in').click();
    await tab.waitForURL('/review/mail');

    await dialog.getByRole('link', { name: 'use a new tab' }).waitFor({ state: 'detached' });
    await dialog.getByRole('button', { name: /^Reject/ }).click();
    await dialog.waitFor({ state: 'detached' });
    t.match(await second.api('GET', '/servers/mail'), { rejectionNote: 'It must ask first.' });
    const saving = log.waitForEvent('download');
    await log.getByText('Download entries').click();
    t.equal((await saving).suggestedFilename(), 'audit.ndjson');
  });

  await t.test('a page says that it is not current until its replica is back', async (t) => {
    const page = await first.open(t, '/teams');
    await sees(page, 'Tools');
    await ledger.close();
    await sees(page, 'This page is not current');
    await page.context().setOffline(true);
    await ledger.restart();
    await ledger.api('POST', '/teams', { slug: 'late', name: 'Made meanwhile' });
    await page.context().setOffline(false);
    await sees(page, 'Made meanwhile');
    t.equal(await page.getByText('This page is not current').count(), 0);
  });
}
