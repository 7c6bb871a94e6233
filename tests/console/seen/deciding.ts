import { audit, button } from '../../support/console.js';
import { tool } from '../../support/fixture-server.js';
import { card, named, published } from './release.js';

const NAMES = Array.from({ length: 40 }, (_, at) => `t${at + 10}`);
const release = (word) => NAMES.map((name) => tool(name, { description: `Does ${word}${name}.` }));

export async function deciding(t, page, admins) {
  const server = await published(t, admins, 'many', release('old'));
  await server.list(release('new'));
  const dialog = page.getByRole('dialog');
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  async function dismiss() {
    await press('Escape');
    await dialog.waitFor({ state: 'detached' });
  }
  const isApproved = (name) =>
    card(page, name).and(page.locator('[data-state="approved"]')).waitFor();
  await page.goto('/review/many');

  await t.test("the browser's find reaches the last card", async (t) => {
    await card(page, 't49').waitFor({ state: 'attached' });
    t.ok(await page.evaluate('find("newt49")'));
  });

  await t.test('a key asks about a card that is off screen, and shows it', async (t) => {
    await page.evaluate('getSelection().empty(); scrollTo(0, 1600)');
    await press('a');
    t.equal(await dialog.locator('ins').innerText(), 'newt10');
    t.strictSame(await named(page), ['t10']);
    await dismiss();
    t.strictSame(await server.approved(), []);
  });

  await t.test('a selection is always named, be it one card or all', async (t) => {
    await press('x', ...Array(8).fill('j'), 'a');
    await dialog.waitFor();
    t.strictSame(await named(page), ['t10']);
    await dismiss();
    await press('*', 'a');
    await dialog.waitFor();
    t.strictSame(await named(page), NAMES);
    await dialog.and(page.locator(':focus')).waitFor();
    t.equal(await dialog.evaluate((each) => each.scrollTop), 0, 'the list opens at its start');
    await audit(t, page, 'dark');
    await dismiss();
    await press('r');
    await dialog.waitFor();
    t.strictSame(await named(page), NAMES);
    await dismiss();
    await press('Escape');
    t.strictSame(await server.approved(), []);
  });

  await t.test('a second press decides no second card', async (t) => {
    // The second press comes in the page itself, the moment that the next card is brought up.
    await page.evaluate(`addEventListener('focusin', () => setTimeout(() =>
      dispatchEvent(new KeyboardEvent('keydown', { key: 'a' }))), { once: true })`);
    await press('a');
    await page.getByText('That key came right after a decision').waitFor();
    await isApproved('t18');
    t.strictSame(await server.approved(), ['t18']);
  });

  await t.test('nor does a key that is held down, or a double click', async (t) => {
    await press('j');
    await page.keyboard.down('a');
    await isApproved('t20');
    await press('j');
    await page.keyboard.down('a');
    await page.keyboard.up('a');

    const approve = button(card(page, 't30'), 'Approve');
    await card(page, 't30').evaluate((element) => element.scrollIntoView({ block: 'center' }));
    const { x, y } = await approve.boundingBox();
    await page.mouse.click(x + 5, y + 5);
    await isApproved('t30');
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    t.equal(
      await page.evaluate(`document.elementFromPoint(${x}, ${y}).closest('article').ariaLabel`),
      't30',
      'no other card has come under the pointer',
    );
    t.strictSame(await server.approved(), ['t18', 't20', 't30']);
  });
}
