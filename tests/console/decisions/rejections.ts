import { audit, button, field } from '../../support/console.js';
import { addPerson } from '../../support/people.js';
import { dialog, finish, row } from '../managing/steps.js';
import { card, known, named, published } from '../seen/release.js';
import {
  decideUnaware,
  inState,
  keepUnaware,
  reject,
  saying,
  SHARED,
  sharedCard,
} from './steps.js';

export async function rejections(t, admins, { mine, theirs }) {
  const { ledger, browser, first, second } = admins;
  const desk = await published(t, admins, 'desk', saying({ get: 'Gets.', put: 'Puts.' }));
  await desk.list(saying({ get: 'Gets all.', put: 'Puts twice.' }));

  await t.test("a key on a page that is behind approves no colleague's rejection", async (t) => {
    for (const page of [mine, theirs]) await page.goto('/review/desk');
    await inState(card(theirs, 'get'), 'open');
    const tell = await keepUnaware(theirs);
    await reject(mine, 'get', 'It reads too much.');
    const press = () => theirs.keyboard.press('a');
    t.equal(await decideUnaware(theirs, tell, '/changes/accept', press), 409);
    await theirs.getByText('A reviewer rejected tool get: "It reads too much."').waitFor();
    await inState(card(theirs, 'get'), 'rejected');
    t.match(await card(theirs, 'get').innerText(), `Rejected by ${first.name}`);
    t.strictSame(await desk.approved(), []);
  });

  await t.test('what is rejected waits for nobody, and its team reads why', async (t) => {
    await button(card(theirs, 'put'), 'Approve').click();
    await mine.getByText('1 approved and 1 rejected').waitFor();
    await mine.goto('/review');
    await mine.getByText('Nothing waits for review').waitFor();
    t.equal(await mine.getByRole('link', { name: /^Review/ }).innerText(), 'Review');
    await mine.getByText('Rejected').click();
    await row(mine, 'desk').getByText('1 rejected').waitFor();

    const member = await addPerson(ledger, { role: 'member' });
    const page = await browser.open(t, '/servers', { as: member.id });
    t.notMatch(await row(page, '1 rejected').innerText(), 'pending');
    await page.goto('/servers/desk');
    await page.getByText(/get: Rejected by .*Note to the team: It reads too much/).waitFor();
    t.notMatch(await page.getByRole('main').innerText(), 'until it is approved');
    await audit(t, page, 'light', 'dark');
    await page.goto('/servers/desk/capabilities?status=rejected');
    const listed = page.getByRole('list', { name: 'Capabilities' }).getByRole('listitem');
    t.match(await listed.innerText(), /get[^]*Rejected/);
  });

  await t.test('approving the server leaves a rejected change out', async (t) => {
    for (const act of ['withdraw', 'publish']) await ledger.api('POST', `/servers/desk/${act}`);
    await known(admins, 'desk');
    await theirs.goto('/review/desk');
    await button(theirs, 'Approve server').click();
    t.match(await dialog(theirs).innerText(), /Rejected, and left out[^]*It reads too much/);
    await finish(theirs, 'Approve server');
    t.match(await second.list('/catalog?server=desk'), { length: 1, 0: { name: 'put' } });
  });

  await t.test('an override is its own act, on a phone too, and is audited', async (t) => {
    const phone = await second.open(t, '/review/desk', { viewport: { width: 375, height: 700 } });
    await inState(card(phone, 'get'), 'rejected');
    await phone.keyboard.press('a');
    await phone.getByText('That card is not open').waitFor();
    await audit(t, phone);
    await button(phone, 'Override the rejection').click();
    await dialog(phone).locator('ins').waitFor();
    t.match(await dialog(phone).innerText(), /It reads too much[^]*Gets all/);
    await audit(t, phone, 'dark');
    await finish(phone, 'Override and approve');
    t.strictSame(await desk.approved(), ['get', 'put']);
    t.match(await second.list('/audit?action=capability.override'), [{ actor: second.id }]);
  });

  await t.test('a shared edit is rejected for all of its tools, or for none', async (t) => {
    const texts = { a: 'A.', b: 'B.', c: 'C.', d: 'D.' };
    const four = await published(t, admins, 'four', saying(texts));
    await four.list(saying(texts, SHARED));
    await theirs.goto('/review/four');
    await button(sharedCard(theirs), 'Reject').click();
    await field(theirs, 'Note to the team').fill('No titles.');
    // The page's replica is behind until after the refusal.
    const { revision } = await second.api('GET', '/servers/four');
    const json = await second.api('GET', `/servers/four/changes/progress?at=${revision}`);
    await theirs.route('**/changes/progress*', (route) => route.fulfill({ json }));
    const [{ kind, name, fingerprint }] = await ledger.list('/servers/four/changes?name=b');
    await ledger.api('POST', '/servers/four/approvals', {
      capabilities: [{ kind, name, fingerprint }],
    });
    await button(dialog(theirs), 'Reject').click();
    await dialog(theirs).getByText('Approved already: tool b. Nothing was rejected.').waitFor();
    t.match(await second.api('GET', '/servers/four'), { rejectedChanges: 0 });
    await theirs.unrouteAll({ behavior: 'wait' });
    await theirs.evaluate(() => dispatchEvent(new Event('online')));
    await dialog(theirs).getByText('Approved already, and left as it is').waitFor();
    t.strictSame(await named(theirs), ['a', 'c', 'd']);
    await finish(theirs, 'Reject');
    t.match(await second.api('GET', '/servers/four'), { rejectedChanges: 3, undecidedChanges: 0 });
  });

  await t.test('a note that is being typed outlasts an approval by somebody else', async (t) => {
    for (const act of ['withdraw', 'publish']) await ledger.api('POST', `/servers/desk/${act}`);
    const { digest } = await ledger.api('GET', '/servers/desk');
    await mine.goto('/review/desk');
    await button(mine, 'Reject server').click();
    await field(mine, 'Note to the team').fill('Not yet.');
    await known(admins, 'desk');
    await second.api('POST', '/servers/desk/approve', { digest });
    await dialog(mine).getByText(`${second.name} approved the server`).waitFor();
    t.equal(await field(mine, 'Note to the team').inputValue(), 'Not yet.');
    await finish(mine, 'Reject');
    t.match(await ledger.api('GET', '/servers/desk'), { rejectionNote: 'Not yet.' });
  });
}
