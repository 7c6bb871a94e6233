import { audit, button } from '../../support/console.js';
import { link } from '../managing/steps.js';
import { card, published } from '../seen/release.js';
import { inState, keepUnaware, saying, SHARED } from './steps.js';

const sharedCard = (page) => page.getByRole('article', { name: /shared by 3/ });

export async function acceptances(t, admins, { mine, theirs }) {
  const texts = (word) => ({ one: `One ${word}1.`, two: `Two ${word}2.`, six: `Six ${word}6.` });
  // These two take one decision, which leaves room for the others' shared edit to be a group.
  const pair = (text) => saying({ y: text, z: text });
  const wiki = await published(t, admins, 'wiki', [...saying(texts('old')), ...pair('Old.')]);
  await wiki.list([...saying(texts('new'), SHARED), ...pair('New.')]);

  await t.test('an acceptance outlasts the page, and a further change', async (t) => {
    for (const page of [mine, theirs]) await page.goto('/review/wiki');
    await button(sharedCard(mine), 'Approve').click();
    await inState(sharedCard(theirs), 'accepted');
    t.match(await sharedCard(theirs).innerText(), `Accepted by ${admins.first.name}`);
    await audit(t, theirs, 'light', 'dark');
    await mine.reload();
    await inState(sharedCard(mine), 'accepted');
    await link(mine, 'History').click();
    await mine.getByText('Accepted edits of 3 changes').first().waitFor();
    await mine.goBack();
    await inState(sharedCard(mine), 'accepted');
    const tell = await keepUnaware(mine, '**/diff?*');
    await wiki.list([...saying({ ...texts('new'), six: 'Six, newer.' }, SHARED), ...pair('New.')]);
    // One of the two moves on before the page has read what is new.
    await button(mine, 'Review the latest').click();
    await tell();
    await theirs.getByText('moved on during this review: ').waitFor();
    await button(theirs, 'Review the latest').click();
    for (const page of [mine, theirs]) {
      await card(page, 'six').getByText('Since you began').waitFor();
      await inState(sharedCard(page), 'accepted');
    }
    t.strictSame(await wiki.approved(), []);
  });

  await t.test("a colleague's last edit approves, and Undo takes back the rest", async (t) => {
    await button(card(theirs, 'one'), 'Approve').click();
    await inState(card(mine, 'one'), 'approved');
    await button(sharedCard(theirs), 'Undo').click();
    await inState(sharedCard(mine), 'open');
    await button(card(mine, 'two'), 'Approve').click();
    await inState(card(theirs, 'two'), 'accepted');
    t.strictSame(await wiki.approved(), ['one']);
  });

  await t.test("an approval whose answer is lost shows as one's own", async (t) => {
    await mine.route('**/changes/accept', (route) => route.fetch().then(() => route.abort()));
    await sharedCard(mine).scrollIntoViewIfNeeded();
    await button(sharedCard(mine), 'Approve').click();
    await mine.getByText('Your decision is recorded').waitFor();
    await mine.unrouteAll();
    await inState(card(theirs, 'two'), 'approved');
    const notices = (await mine.locator('.notice').allInnerTexts()).join();
    t.notMatch(notices, admins.first.name);
    await mine.getByText(/^You a/).waitFor();
    t.strictSame(await wiki.approved(), ['one', 'two']);
  });
}
