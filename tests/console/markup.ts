import { audit, button, field } from '../support/console.js';
import { startFixture } from '../support/fixture-server.js';
import { startAuthorizationServer, startProtectedServer } from '../support/protected-server.js';

/** Markup that names its field, so that a page can be searched for each. */
const planted = (name) => `<img src=x id=${name}>`;

function listsOf(release, origin) {
  const text = (name) => `${planted(name)} **${release}** [link](${origin}/link)\u202e`;
  const icons = [{ src: `${origin}/icon.png` }];
  const about = (kind) => ({
    title: text(`${kind}Title`),
    description: text(`${kind}Text`),
    icons,
  });
  const parameter = {
    description: text('parameterText'),
    enum: [text('enum')],
    default: text('default'),
  };
  return {
    tools: [
      {
        name: planted('tool'),
        ...about('tool'),
        annotations: { title: text('hint') },
        inputSchema: { type: 'object', properties: { [planted('parameter')]: parameter } },
        [planted('key')]: text('unknown'),
      },
    ],
    prompts: [
      {
        name: planted('prompt'),
        ...about('prompt'),
        arguments: [{ name: planted('argument'), description: text('argumentText') }],
      },
    ],
    resources: [
      {
        uri: `javascript:${planted('uri')}`,
        name: text('resource'),
        mimeType: text('type'),
        ...about('resource'),
      },
    ],
    resourceTemplates: [
      {
        uriTemplate: `memo:${planted('template')}/{id}`,
        name: text('templateName'),
        ...about('template'),
      },
    ],
  };
}

const namesIn = (text) =>
  [...new Set([...text.matchAll(/<img src=x id=(\w+)>/g)].map(([, name]) => name))].sort();

export async function markup(t, ledger, browser) {
  /** The page shows `names` as text, and has made no element, link or direction of any. */
  async function showsAsText(t, page, names) {
    await page.getByText(planted(names[0])).first().waitFor();
    await page.locator('.loading').first().waitFor({ state: 'detached' });
    const text = await page.locator('body').innerText();
    const found = namesIn(text);
    t.strictSame(
      names.filter((name) => !found.includes(name)),
      [],
      page.url(),
    );
    t.notMatch(text + (await page.title()), '\u202e');
    t.equal(
      await page.locator('img:not(.brand img), a[href$="/link"], a[href^="javascript"]').count(),
      0,
    );
  }

  await t.test('markup in every field that a server controls stays text', async (t) => {
    const fixture = await startFixture(t);
    Object.assign(fixture, listsOf('one', fixture.origin));
    const every = namesIn(JSON.stringify(listsOf('one', '')));
    await ledger.register('marked', fixture, {
      name: planted('name'),
      description: planted('about'),
    });
    const { digest } = await ledger.api('POST', '/servers/marked/publish');
    const page = await browser.open(t, '/review/marked');
    await showsAsText(t, page, [...every, 'name', 'about']);

    await ledger.api('POST', '/servers/marked/approve', { digest });
    Object.assign(fixture, listsOf('two', fixture.origin));
    await ledger.refresh('marked');
    for (const path of ['/review/marked', '/servers/marked/history?view=step']) {
      await page.goto(path);
      await showsAsText(
        t,
        page,
        every.filter((name) => name !== 'argument'),
      );
    }

    await page.getByRole('link', { name: 'Capabilities' }).first().click();
    await showsAsText(t, page, ['toolText', 'tool', 'prompt', 'uri', 'template']);
    await page.getByRole('button', { name: planted('tool') }).click();
    for (const view of ['Definition', 'JSON', 'Its history']) {
      await button(page, view).click();
      await showsAsText(t, page, ['parameterText', 'parameter', 'enum', 'default', 'hint', 'key']);
    }
    await audit(t, page);

    fixture.intercept = (request) => request.fail(-32603, planted('error'));
    await page.goto('/servers/marked');
    await button(page, 'Refresh capabilities').click();
    await showsAsText(t, page, ['error']);
    await audit(t, page, 'dark');
    await page.getByRole('link', { name: 'Health' }).click();
    await page.getByRole('img', { name: '2 of 3 checks passed' }).waitFor();
    await showsAsText(t, page, ['error']);
    await audit(t, page);
    t.strictSame(
      fixture.requests.filter(({ path }) => path !== '/mcp'),
      [],
      'no icon is fetched',
    );
  });

  await t.test('so does markup in what detection finds', async (t) => {
    const issuer = await startAuthorizationServer(t);
    const server = await startProtectedServer(t, issuer, {
      metadata: { scopes_supported: ['<img/src=x>'] },
    });
    const page = await browser.open(t, '/servers/-/new');
    await field(page, 'URL').fill(server.url);
    await button(page, 'Detect sign-in').click();
    await field(page, '<img/src=x>').waitFor();
    issuer.metadata = { issuer: `${issuer.issuer}/<img/src=y>` };
    await button(page, 'Detect sign-in').click();
    await page.getByText('/<img/src=y>').waitFor();
    t.equal(await page.locator('main img').count(), 0);
  });
}
