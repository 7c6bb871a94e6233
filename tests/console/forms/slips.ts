import { audit, button, field } from '../../support/console.js';
import { dialog, pick } from '../managing/steps.js';

export async function slips(t, ledger, page) {
  const granted = () => page.locator('.chip').allInnerTexts();
  const tick = (name) => page.getByRole('checkbox', { name });

  await t.test('typing and arrow keys in a picker only look, and Enter chooses one', async (t) => {
    for (const name of ['Sally', 'Mary Sue', 'Sue']) {
      await ledger.api('POST', '/people', { name, email: `${name.replace(' ', '')}@example.com` });
    }
    await ledger.api('POST', '/teams', { slug: 'ops', name: 'Ops' });
    await page.goto('/gateways/-/new');
    await field(page, 'Name').fill('Picked');
    await field(page, 'Owner').selectOption('');
    const [team, person] = [field(page, 'Grant to a team'), field(page, 'Grant to a person')];
    for (const key of ['ArrowDown', 'ArrowDown']) await team.press(key);
    await page.getByRole('listbox').getByRole('option', { name: 'ops' }).waitFor();
    await audit(t, page);
    await team.press('Escape');
    await person.pressSequentially('Sue');
    await page.getByRole('option', { name: 'Mary Sue' }).waitFor();
    t.same(await granted(), []);
    await person.press('Enter');
    await button(page, 'Remove Sue').waitFor();
    t.same([await granted(), await person.inputValue()], [['Sue'], '']);
  });

  await t.test('ticks outlast "Whole server", and can be listed alone', async (t) => {
    await pick(page, 'Add a server', 'files');
    await button(page, 'By name').click();
    await tick('tool_101').check();
    await field(page, 'Search files').fill('219');
    await tick('tool_219').check();
    await button(page, 'Whole server').click();
    await button(page, 'By name').click();
    await page.getByRole('button', { name: /^Selected/ }).click();
    t.same(await page.locator('.checklist label').allInnerTexts(), ['tool_101', 'tool_219']);
    await tick('tool_101').uncheck();
    await tick('tool_101').check();
  });

  await t.test('Enter in a search, a picker or a tick box saves nothing', async (t) => {
    const sent = [];
    const note = (request) => request.method() === 'POST' && sent.push(request.postDataJSON());
    page.on('request', note);
    const controls = ['Search files', 'Add a server', 'Name'].map((label) => field(page, label));
    for (const control of [...controls, tick('tool_101')]) await control.press('Enter');
    await page.getByLabel('Description').fill('Finished');
    await button(page, 'Create gateway').click();
    await page.waitForURL('**/gateways/picked');
    page.off('request', note);
    t.same(
      sent.map(({ description }) => description),
      ['Finished'],
    );
  });

  await t.test('two clicks make one thing, with no gap or as a double click', async (t) => {
    await page.goto('/me');
    async function create(name, clickTwice) {
      await button(page, 'New key').click();
      await field(page, 'Name').fill(name);
      await clickTwice(button(page, 'Create key'));
      await button(page, 'Done').click();
      await dialog(page).waitFor({ state: 'detached' });
    }
    await create('No gap', (target) => target.evaluate((it) => [it.click(), it.click()]));
    await create('Slow', async (target) => {
      await target.click();
      // The second click falls on the button that would close the secret unseen.
      await button(page, 'Done').hover();
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    });
    t.same((await ledger.list('/keys')).map(({ name }) => name).sort(), ['No gap', 'Slow']);
  });

  await t.test('an error names its field in words', async (t) => {
    await page.goto(`/admin/people?q=${'x'.repeat(400)}`);
    t.match(await page.getByRole('alert').innerText(), /^The search must /m);
  });
}
