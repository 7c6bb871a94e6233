import { hash } from 'node:crypto';
import { eventually } from '../../support/eventually.js';
import { MODERN, startFixture, tool } from '../../support/fixture-server.js';
import { textOf } from './world.js';

const mimeType = 'text/html;profile=mcp-app';
const PAGE = 'ui://chart/view.html';
const WITH_APPS = { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: [mimeType] } } };

/** Its page is `server.page`, which is merged into the contents. */
async function startApp(t, options = {}) {
  const server = await startFixture(t, {
    tools: [
      tool('show', { _meta: { ui: { resourceUri: PAGE }, volatile: 1 } }),
      tool('poll', { _meta: { ui: { visibility: ['app'] } } }),
      tool('plan', { _meta: { ui: { visibility: ['model'] } } }),
    ],
    resources: [{ uri: PAGE, name: 'view', mimeType }],
    page: { text: '<p>One</p>', _meta: { ui: { csp: { connectDomains: [] } }, other: 1 } },
    intercept: (request) =>
      request.params?.uri === PAGE &&
      (server.page
        ? request.reply({
            resultType: 'complete',
            contents: [
              { uri: PAGE, mimeType, ...server.page },
              { uri: 'ui://x/y', text: 'More' },
            ],
          })
        : request.fail(-32002, 'No such page')),
    ...options,
  });
  return server;
}

export async function apps(t, world) {
  const { ledger } = world;
  const capability = async (slug, name) =>
    (await ledger.list(`/servers/${slug}/capabilities`)).find((each) => each.name === name);

  await t.test(
    'without the setting, no _meta is served and the page is an ordinary resource',
    async (t) => {
      const { slug, client } = await world.served(t, await startApp(t));
      t.notMatch((await client.rpc('tools/list')).text, /_meta/);
      t.equal(
        (await client.rpc('resources/list')).result.resources[0].uri,
        `omp://${slug}/${PAGE}`,
      );
      t.equal((await client.read(`ui://${slug}/chart/view.html`)).error.code, -32002);
      t.equal((await client.call('show')).error.code, -32602);
    },
  );

  await t.test(
    'a page is pinned by its text and its policy, and nothing beside them is passed on',
    async (t) => {
      const { slug, server, client } = await world.served(t, await startApp(t), { apps: true });
      const uri = `ui://${slug}/chart/view.html`;
      const ui = { csp: { connectDomains: [] } };
      t.same((await capability(slug, PAGE)).definition._meta, {
        'mcp-ledger/page': { sha256: hash('sha256', '<p>One</p>'), size: 10, mimeType, ui },
      });
      t.strictSame((await client.rpc('resources/list')).result.resources, [
        { mimeType, name: 'view', uri },
      ]);
      t.strictSame((await client.other.read(uri)).result, {
        contents: [{ uri, mimeType, text: '<p>One</p>', _meta: { ui } }],
      });
      t.match(server.received('initialize').at(-1).params.capabilities, WITH_APPS);

      server.page._meta.ui.csp.connectDomains.push('https://elsewhere.example');
      for (const name of [uri, `omp://${slug}/${PAGE}`]) {
        const { error, text } = await client.read(name);
        t.ok(error.data.reason === 'page_changed' || error.code === -32002);
        t.notMatch(text, /elsewhere/);
      }
      await eventually(
        'it is read again',
        async () => (await capability(slug, PAGE)).status === 'changed',
      );
      await ledger.approvePending(slug);
      t.match((await client.read(uri)).text, /elsewhere/);
    },
  );

  await t.test(
    'a page that only a tool names is pinned too, and one that cannot be read is not served',
    async (t) => {
      const tools = [tool('show', { _meta: { 'ui/resourceUri': PAGE } })];
      const page = { blob: Buffer.from('<p>One</p>').toString('base64') };
      const app = await startApp(t, { tools, page, resources: [], revision: MODERN });
      const { slug, client } = await world.served(t, app, { apps: true });
      const [{ _meta }] = (await client.rpc('tools/list')).result.tools;
      t.strictSame(_meta, { ui: { resourceUri: `ui://${slug}/chart/view.html` } });
      t.equal((await client.read(_meta.ui.resourceUri)).result.contents[0].blob, page.blob);

      const serve = app.intercept;
      app.intercept = (request, response) => request.params?.uri && response.writeHead(503).end();
      t.equal((await ledger.refresh(slug)).ok, false);
      t.equal(
        (await capability(slug, PAGE)).status,
        'approved',
        'a passing fault withdraws nothing',
      );
      Object.assign(app, { intercept: serve, page: undefined });
      await ledger.refresh(slug);
      t.match((await capability(slug, PAGE)).invalid, /reading the page gave an error/);
      app.page = { text: 'x'.repeat(2 ** 20) };
      await ledger.refresh(slug);
      t.match((await capability(slug, PAGE)).invalid, /maxMessageBytes/);
      await ledger.api('PATCH', `/servers/${slug}`, { maxMessageBytes: 2 ** 21 });
      await ledger.approvePending(slug);
      t.equal((await client.read(_meta.ui.resourceUri)).result.contents[0].text.length, 2 ** 20);
    },
  );

  await t.test(
    "a tool for pages alone is kept from other clients, and a page's own names work if unambiguous",
    async (t) => {
      const { slug, client, connect } = await world.served(t, await startApp(t), { apps: true });
      const host = await connect(WITH_APPS);
      const own = async (by) => (await by.toolNames()).map((name) => name.split('__')[1]);
      t.same(await own(client), ['plan', 'show']);
      t.same(await own(host.other), ['plan', 'poll', 'show']);
      t.same(await own(client.with({ modern: true })), ['plan', 'show']);
      for (const name of ['poll', `${slug}__poll`]) {
        t.equal((await client.call(name)).error.code, -32602);
        t.equal(textOf(await host.call(name)), 'called poll');
      }
      t.equal((await host.call('plan')).error.code, -32602, 'a page may not call it');

      const twin = await world.served(t, await startApp(t, { tools: [tool('poll')] }), {
        apps: true,
      });
      await ledger.api('PATCH', `/gateways/${slug}`, { servers: [{ slug }, { slug: twin.slug }] });
      t.equal((await host.call('poll')).error.code, -32602);
      t.equal(textOf(await host.call('show')), 'called show');
      twin.server.tools = [];
      await ledger.refresh(twin.slug);
      t.equal((await host.call('poll')).error.code, -32602, "the other's page may still be open");
    },
  );
}
