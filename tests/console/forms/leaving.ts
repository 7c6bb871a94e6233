import { audit, button, field } from '../../support/console.js';
import { TEAM } from '../../support/ledger.js';
import { dialog, link } from '../managing/steps.js';

const question = (page) => page.getByRole('alertdialog', { name: 'Discard your edits?' });

async function answer(page, name) {
  await button(question(page), name).click();
  await question(page).waitFor({ state: 'detached' });
}

/** Whether the browser would ask before a reload or a close. */
const guardsUnload = (page) =>
  page.evaluate(`!dispatchEvent(new Event('beforeunload', { cancelable: true }))`);

export async function leaving(t, ledger, page) {
  const name = field(page, 'Name');
  const at = (end) => page.waitForURL((url) => url.pathname.endsWith(end));

  await t.test('a tab, Back and Forward each ask before they drop edits', async (t) => {
    await page.goto('/servers/files/health');
    await link(page, 'Settings').click();
    await name.waitFor();
    t.notOk(await guardsUnload(page));
    await name.fill('Edited');
    t.ok(await guardsUnload(page));

    const moves = [
      () => link(page, 'History').click(),
      () => page.goBack(),
      () => page.goForward(),
    ];
    for (const move of moves) {
      await move();
      await answer(page, 'Keep editing');
      await at('/settings');
      t.equal(await name.inputValue(), 'Edited');
    }
    await page.goBack();
    await question(page).waitFor();
    await audit(t, page);
    await answer(page, 'Discard edits');
    await name.waitFor({ state: 'detached' });
    await at('/health');
    await page.goForward();
    t.equal(await name.inputValue(), 'files');
  });

  await t.test('nothing asks once the edits are undone or saved', async (t) => {
    await name.fill('Edited');
    await name.fill('files');
    t.notOk(await guardsUnload(page));
    await name.fill(' Files ');
    await button(page, 'Save').click();
    await page.getByRole('log').getByText('Saved').waitFor();
    t.same([await name.inputValue(), await guardsUnload(page)], ['Files', false]);
    await link(page, 'Teams').first().click();
    await button(page, 'New team').waitFor();
  });

  await t.test('a dialog with typed text asks, however it is left', async (t) => {
    await button(page, 'New team').click();
    await name.press('Escape');
    await dialog(page).waitFor({ state: 'detached' });
    await button(page, 'New team').click();
    await name.fill('Typed');
    const exits = [
      () => name.press('Escape'),
      () => button(page, 'Close').click(),
      () => button(page, 'Cancel').click(),
      () => page.goBack(),
    ];
    for (const exit of exits) {
      await exit();
      await question(page).waitFor();
      await page.keyboard.press('Escape');
      await question(page).waitFor({ state: 'detached' });
      await at('/teams');
      t.equal(await name.inputValue(), 'Typed');
    }
    await name.press('Escape');
    await answer(page, 'Discard edits');
    await dialog(page).waitFor({ state: 'detached' });
    t.notOk(await guardsUnload(page));
  });

  await t.test('an import asks until its servers are added', async (t) => {
    const { url } = await ledger.api('GET', '/servers/files');
    await page.goto(`/servers/-/import?team=${TEAM}`);
    const mcpServers = { copy: { type: 'http', url: `${url}/copy` } };
    await field(page, 'Or paste it').fill(JSON.stringify({ mcpServers }));
    await button(page, 'Add 1 server').waitFor();
    await link(page, 'Teams').first().click();
    await answer(page, 'Keep editing');
    await button(page, 'Add 1 server').click();
    await page.getByText('Added', { exact: true }).waitFor();
    t.notOk(await guardsUnload(page));
  });
}
