import { button, field } from '../../support/console.js';
import { tool } from '../../support/fixture-server.js';
import { finish } from '../managing/steps.js';
import { card } from '../seen/release.js';

/** Tools by name and description. All get `rest`, which is then an edit that they share. */
export const saying = (texts, rest = {}) =>
  Object.entries(texts).map(([name, description]) => tool(name, { description, ...rest }));

export const SHARED = { annotations: { title: 'Desk' } };

export const sharedCard = (page) => page.getByRole('article', { name: /shared by/ });

export const inState = (article, state) =>
  article.and(article.page().locator(`[data-state="${state}"]`)).waitFor();

export async function reject(page, name, note) {
  await button(card(page, name), 'Reject').click();
  await field(page, 'Note to the team').fill(note);
  await finish(page, 'Reject');
}

/** Keeps the answers of `url` from a page, until the function that this gives is called. */
export async function keepUnaware(page, url = '**/changes/progress*') {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(url, (route) => released.then(() => route.continue()));
  return async () => {
    release();
    await page.unrouteAll({ behavior: 'wait' });
  };
}

/** Lets the page have its way of learning back as soon as it has sent a decision to `path`. */
export async function decideUnaware(page, tell, path, press) {
  const answer = page.waitForResponse((each) => each.url().endsWith(path));
  await press();
  const status = (await answer).status();
  await tell();
  return status;
}
