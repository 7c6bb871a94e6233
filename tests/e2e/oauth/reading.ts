import { textOf } from '../../support/browser.js';
import { checkAsScheduled } from '../../support/checks.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { TEAM } from '../../support/ledger.js';
import { outcome } from '../../support/people.js';
import { APP, linkIn } from './world.js';

export async function reading(
  t,
  { ledger, editor, member, person, served, pair, view, publish, nextSlug },
) {
  const check = (slug) => ledger.api('POST', `/servers/${slug}/checks`);

  /** Makes a scheduled check, and gives the server's health. */
  async function scheduled(slug) {
    await checkAsScheduled(ledger, slug);
    return (await view(slug)).health;
  }

  await t.test('an editor authorizes, and the server is read as them', async (t) => {
    const { slug, server } = await pair(t);
    await ledger.register(slug, server, { auth: { mode: 'oauth', client: APP } });
    t.has(await view(slug), { listed: 0, readerLapse: { code: 'not_authorized' }, connections: 0 });
    t.match(await ledger.refresh(slug), { ok: false, error: { message: /must authorize/ } });
    await editor.authorize(slug);
    const read = await view(slug);
    t.has(read, { listed: 1, reader: { person: editor.id, name: 'editor' }, connections: 1 });
    t.equal(read.readerLapse, undefined);
    t.strictSame(
      read.callHeaders.map(({ name }) => name),
      ['Authorization', 'MCP-Gateway-Identity'],
    );
    t.has(await ledger.refresh(slug), { ok: true, readAs: editor.id });
    t.has(await check(slug), { ok: true, httpStatus: 200 });
    t.equal(server.requests.at(-1).login, 'editor');
    t.notOk(server.requests.some(({ headers }) => headers['mcp-gateway-identity']));
    const actions = (await ledger.list(`/audit?server=${slug}&actor=${editor.id}`)).map(
      ({ action }) => action,
    );
    t.ok(actions.includes('server.authorize') && actions.includes('connection.create'));
  });

  await t.test('only an OAuth server is authorized', async (t) => {
    const slug = nextSlug();
    await ledger.register(slug, await startFixture(t));
    t.equal(await outcome(editor, 'POST', `/servers/${slug}/authorize`), '409 not_oauth');
    t.equal(await outcome(editor, 'POST', '/consent-links', { server: slug }), '409 no_sign_in');
  });

  await t.test('a refresh as another person says so, beside what is gone', async (t) => {
    const { slug, server } = await served(t);
    const second = await person('editor', 'second');
    server.takeOver = (request) =>
      request.login === 'second' && request.method === 'tools/list' && request.reply({ tools: [] });
    t.match(textOf(await second.authorize(slug)), /1 gone.*read as another person/);
    const last = (await ledger.list(`/servers/${slug}/history`)).at(-1);
    t.match(last.data, {
      gone: 1,
      readAs: second.id,
      readerChanged: true,
      warnings: [/another person/],
    });
    t.equal((await ledger.refresh(slug)).readerChanged, undefined);
    t.has(await editor.connection(slug), { usable: true, readsServer: false });
  });

  await t.test("the reader's role or connection can lapse, and nothing becomes gone", async (t) => {
    const { slug, server, issuer } = await served(t);
    const reader = await person('editor', 'reader');
    const setRole = (role) => ledger.api('PUT', `/teams/${TEAM}/members/${reader.id}`, { role });
    async function lapses(code) {
      for (const tried of [await ledger.refresh(slug), await check(slug)]) {
        t.match(tried, {
          ok: false,
          error: { code: 'credentials_refused', message: /authorize again/ },
        });
      }
      t.has(await view(slug), { listed: 1, readerLapse: { code } });
    }
    await reader.authorize(slug);
    const { url } = await reader.api('POST', `/servers/${slug}/authorize`);
    server.requests.length = 0;
    await setRole('member');
    await lapses('role_lapsed');
    t.equal((await reader.browser.open(url)).status, 403);
    await setRole('editor');
    await ledger.api('POST', `/people/${reader.id}/suspend`);
    await lapses('role_lapsed');
    t.strictSame(server.requests, []);

    await editor.authorize(slug);
    issuer.logins.clear();
    issuer.forgetGrants();
    await lapses('connection_lapsed');
    await editor.authorize(slug);
    t.ok((await ledger.refresh(slug)).ok);
  });

  await t.test(
    "a scheduled check uses nobody's token, and knows the server's challenge",
    async (t) => {
      const { slug, server } = await served(t);
      server.requests.length = 0;
      t.has(await scheduled(slug), {
        ok: true,
        trigger: 'scheduled',
        httpStatus: 401,
        requiresSignIn: true,
      });
      t.strictSame(
        server.requests.map(({ method, headers }) => [method, headers.authorization]),
        [['initialize', undefined]],
      );
      for (const challenge of [
        'Basic realm="proxy"',
        `Bearer resource_metadata="${server.origin}/other"`,
        null,
      ]) {
        server.challenge = challenge;
        t.has(await scheduled(slug), { ok: false, error: { code: 'credentials_refused' } });
      }
    },
  );

  await t.test('drift is watched only while the reader agrees', async (t) => {
    const { slug, server } = await served(t);
    await publish(slug);
    const agree = (client, driftWatch) =>
      outcome(client, 'PATCH', `/servers/${slug}/reader`, { driftWatch });
    server.tools = [tool('search', { title: 'Changed' })];
    t.equal(await agree(member, true), '403 not_reader');
    t.equal(await agree(ledger, true), '403 not_reader');
    await scheduled(slug);
    t.equal((await view(slug)).pendingChanges, 0);
    t.equal(await agree(editor, true), '200');
    t.has(await scheduled(slug), { ok: true, httpStatus: 200 });
    t.equal((await view(slug)).pendingChanges, 1);
    await agree(editor, false);
    t.ok((await scheduled(slug)).requiresSignIn);

    const { url } = await editor.api('POST', `/servers/${slug}/authorize`, { driftWatch: true });
    t.match(textOf(await editor.browser.open(url)), 'Scheduled checks will use it too');
    await editor.follow(url);
    t.equal((await scheduled(slug)).httpStatus, 200);
    await editor.api('DELETE', `/connections/${(await editor.connection(slug)).id}`);
    t.ok((await scheduled(slug)).requiresSignIn);
    const again = await editor.browser.open(linkIn(await editor.call(slug)));
    t.match(textOf(again), 'Scheduled checks will use it too');
  });

  await t.test('a token that is echoed in a list or an error is not recorded', async (t) => {
    const { slug, server } = await served(t);
    server.takeOver = ({ method, headers, reply }) =>
      method === 'tools/list' &&
      reply({ tools: [tool('search', { title: encodeURIComponent(headers.authorization) })] });
    t.match(await ledger.refresh(slug), { ok: false, error: { message: /reader's token/ } });
    server.takeOver = ({ headers }, response) => response.writeHead(500).end(headers.authorization);
    t.match(await ledger.refresh(slug), { ok: false, error: { message: /\[redacted\]/ } });
  });
}
