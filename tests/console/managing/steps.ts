import { button, field } from '../../support/console.js';

export const link = (within, name) => within.getByRole('link', { name, exact: true });
export const row = (page, text) => page.getByRole('row').filter({ hasText: text });
export const dialog = (page) => page.getByRole('dialog');

/** Presses the dialog's button, and waits until the dialog has gone. */
export async function finish(page, name) {
  await button(dialog(page), name).click();
  await dialog(page).waitFor({ state: 'detached' });
}

/** Presses a button that asks first, and agrees. */
export async function confirm(page, name, within = page) {
  await button(within, name).click();
  await finish(page, name);
}

/** Types into a picker, and chooses the first match. */
export async function pick(page, label, text) {
  await field(page, label).fill(text);
  await page.getByRole('listbox').getByRole('option', { name: text }).first().click();
}

/** The secret that a dialog shows once. */
export async function secretShown(page, label) {
  const secret = await dialog(page).getByRole('group', { name: label, exact: true }).innerText();
  await finish(page, 'Done');
  return secret;
}

/** The error that stands beside `control`. */
export async function errorOf(page, control) {
  await control.and(page.locator('[aria-invalid="true"]')).waitFor();
  const [id] = (await control.getAttribute('aria-describedby')).split(' ');
  return page.locator(`[id="${id}"]`).innerText();
}
