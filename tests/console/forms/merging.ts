import { audit, button, field } from '../../support/console.js';
import { TEAM } from '../../support/ledger.js';
import { pick } from '../managing/steps.js';

export async function merging(t, ledger, page, second) {
  const tick = (name) => page.getByRole('checkbox', { name });
  const named = (...capabilities) => [{ slug: 'files', capabilities }];
  const theirs = (edit) => second.api('PATCH', '/gateways/shared', edit);
  const notice = page.getByRole('status').filter({ hasText: 'Somebody else has saved' });
  async function save() {
    await button(page, 'Save').click();
    await page.waitForURL('**/gateways/shared');
    const { name, servers, grants } = await ledger.api('GET', '/gateways/shared');
    return { name, grants, tools: servers[0]?.capabilities.map((each) => each.name) };
  }

  await t.test('what another admin removed stays removed, and is named', async (t) => {
    const servers = named('tool_100', 'tool_101');
    const grants = [{ team: TEAM }, { person: second.id }];
    await ledger.api('POST', '/gateways', { slug: 'shared', name: 'Shared', servers, grants });
    await page.goto('/gateways/shared/settings');
    await tick('tool_102').check();
    await pick(page, 'Grant to a team', 'ops');
    // The other's edit gets in between the press and the request.
    const edit = { name: 'Renamed', servers: named('tool_101', 'tool_103'), grants: [grants[0]] };
    await page.route(
      (url) => url.pathname.startsWith('/api/v1/gateways/'),
      async (route) => {
        if (route.request().method() === 'PATCH') await theirs(edit);
        await route.continue();
      },
    );
    await button(page, 'Save').click();
    await notice.getByText('Second admin').waitFor();
    await page.unrouteAll({ behavior: 'wait' });
    t.match(
      await notice.innerText(),
      /now "Renamed"[^]*added tool_103 of files; removed tool_100 of files[^]*removed\s+Second/,
    );
    t.equal(await page.getByText('Nothing was saved').count(), 0);
    t.same(await save(), {
      name: 'Renamed',
      tools: ['tool_101', 'tool_103', 'tool_102'],
      grants: [{ team: TEAM }, { team: 'ops' }],
    });
  });

  await t.test('a clash on one item is asked about, and the rest is merged', async (t) => {
    await page.goto('/gateways/shared/settings');
    await tick('tool_104').check();
    await field(page, 'Name').fill('Mine');
    await theirs({ name: 'Theirs', servers: [], grants: [] });
    const clash = (item) => page.getByRole('status').filter({ hasText: `both changed ${item}` });
    await clash('files').waitFor();
    t.ok(await button(page, 'Save').isDisabled());
    await audit(t, page);
    await button(clash('files'), 'Use theirs').click();
    await button(clash('the name'), 'Keep mine').click();
    t.same(await save(), { name: 'Mine', tools: undefined, grants: [] });
  });

  await t.test('the fields of any form that were not touched follow what is saved', async (t) => {
    await ledger.api('PUT', `/teams/${TEAM}/members/${second.id}`, { role: 'editor' });
    await page.goto('/servers/files/settings');
    await field(page, 'Name').fill('Touched');
    await second.api('PATCH', '/servers/files', { timeoutSeconds: 17 });
    await notice.getByText('now "17"').waitFor();
    t.equal(await field(page, 'Timeout (seconds)').inputValue(), '17');
    await button(page, 'Save').click();
    await page.getByRole('log').getByText('Saved').waitFor();
    t.match(await ledger.api('GET', '/servers/files'), { name: 'Touched', timeoutSeconds: 17 });
  });
}
