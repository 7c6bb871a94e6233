import { startFixture, tool } from '../../support/fixture-server.js';
import { claimsOf } from '../../support/gateway-client.js';
import { TEAM } from '../../support/ledger.js';
import { outcome } from '../../support/people.js';
import { APP, linkIn } from './world.js';

export async function providers(t, world) {
  const { ledger, editor, member, view, stored, nextSlug } = world;
  const { clientId, clientSecret } = APP;

  const addProvider = (issuer, rest = {}) =>
    ledger.api('POST', '/providers', {
      slug: nextSlug(),
      name: 'Forge',
      ...issuer.urls,
      clientId,
      clientSecret,
      ...rest,
    });

  async function requiring(t, provider, scopes = ['repo']) {
    const [slug, server] = [nextSlug(), await startFixture(t, { tools: [tool('search')] })];
    await ledger.register(slug, server, { userAuthorization: { provider: provider.slug, scopes } });
    await ledger.api('POST', '/gateways', { slug, name: slug, team: TEAM, servers: [{ slug }] });
    return { slug, server };
  }

  await t.test(
    'a server that requires a provider gets its headers on calls, and only then',
    async (t) => {
      const issuer = await world.issuer(t);
      const provider = await addProvider(issuer);
      const { slug, server } = await requiring(t, provider);
      await member.follow(linkIn(await member.call(slug)));
      t.strictSame(
        [issuer.authorizations[0].scope, issuer.authorizations[0].resource],
        ['repo', undefined],
      );
      await ledger.refresh(slug);
      t.notOk(server.requests.some(({ headers }) => headers['mcp-gateway-provider-token']));
      t.ok((await member.call(slug)).result);
      const [{ headers }] = server.received('tools/call');
      t.equal(headers['mcp-gateway-provider'], provider.slug);
      t.equal(issuer.logins.get(headers['mcp-gateway-provider-token']), 'member');
      t.equal(claimsOf(headers.authorization).sub, member.id);
      t.equal((await editor.call(slug)).error.code, -32042);
      t.has(await member.connection(slug), { provider: provider.slug, scopes: ['repo'] });

      const second = await requiring(t, provider);
      t.equal((await member.call(second.slug)).error.code, -32042, 'consent is for one server');
    },
  );

  await t.test('wider scopes are reviewed and consented to again; removal revokes', async (t) => {
    const issuer = await world.issuer(t);
    const provider = await addProvider(issuer);
    const { slug } = await requiring(t, provider);
    await world.publish(slug);
    await member.connect(slug);
    const require = (userAuthorization) =>
      ledger.api('PATCH', `/servers/${slug}`, { userAuthorization });
    t.equal(
      (await require({ provider: provider.slug, scopes: ['repo', 'admin'] })).server.status,
      'pending',
    );
    await member.follow(linkIn(await member.call(slug)));
    t.ok((await member.call(slug)).result);
    t.has((await require(null)).effects, [{ code: 'ends_connections' }]);
    t.strictSame([await stored(slug), issuer.revoked.length], [0, 2]);
    t.ok((await editor.call(slug)).result);
  });

  await t.test("an OAuth server shares a provider's client, but not its connections", async (t) => {
    const { issuer, server, slug } = await world.pair(t);
    const elsewhere = await addProvider(await world.issuer(t));
    const provider = await addProvider(issuer);
    const { clientOptions } = await editor.api('POST', '/detect', { url: server.url });
    t.strictSame(
      clientOptions.filter(({ source }) => source === 'provider'),
      [{ source: 'provider', provider: provider.slug, name: 'Forge' }],
    );
    await editor.connect((await requiring(t, provider)).slug);

    const through = (chosen) => ({
      auth: { mode: 'oauth', client: { source: 'provider', provider: chosen.slug } },
    });
    await t.rejects(ledger.register(slug, server, through(elsewhere)), /client_not_available/);
    issuer.metadata = { revocation_endpoint: `${server.origin}/collect` };
    await ledger.register(slug, server, through(provider));
    t.has(await view(slug), {
      connections: 0,
      auth: { client: { provider: provider.slug, clientId } },
    });
    await editor.authorize(slug);
    t.equal((await view(slug)).listed, 1);
    await editor.api('DELETE', `/connections/${(await editor.connection(slug)).id}`);
    t.equal(issuer.revoked.length, 2);
    t.notOk(
      server.requests.some(({ path }) => path === '/collect'),
      'its secret goes only where its admin said',
    );

    const userAuthorization = { provider: provider.slug };
    t.equal(
      await outcome(ledger, 'PATCH', `/servers/${slug}`, { userAuthorization }),
      '400 excluded_combination',
    );
    await ledger.api('PATCH', `/providers/${provider.slug}`, { tokenUrl: `${issuer.issuer}/v2` });
    t.has(await ledger.refresh(slug), { ok: false, error: { code: 'settings_problem' } });
  });

  await t.test(
    'another client id signs everyone out; another name or secret does not',
    async (t) => {
      const issuer = await world.issuer(t);
      const provider = await addProvider(issuer, { issuer: issuer.issuer, sendsIssuer: true });
      const { slug } = await requiring(t, provider);
      await member.connect(slug);
      const edit = (body) => outcome(ledger, 'PATCH', `/providers/${provider.slug}`, body);
      t.equal(await edit({ name: 'Renamed', clientSecret }), '200');
      t.equal(await stored(slug), 1);
      t.equal(await edit({ tokenUrl: `${ledger.url}/token` }), '400 client_secret_required');
      t.equal(await edit({ clientId: 'other' }), '400 client_secret_required');
      t.equal(await edit({ issuer: null }), '400 invalid_input');
      t.equal(await edit({ clientId: 'other', clientSecret: 'another secret' }), '200');
      t.strictSame([await stored(slug), issuer.revoked.length], [0, 2]);
      const entry = (await ledger.list('/audit?action=provider.update')).at(-1);
      t.has(entry, { before: { clientId }, after: { clientId: 'other' } });
    },
  );

  await t.test('a provider is checked when it is added, and kept while it is used', async (t) => {
    const issuer = await world.issuer(t);
    await t.rejects(
      addProvider(issuer, { authorizationUrl: 'javascript:alert(1)' }),
      /authorizationUrl/,
    );
    await t.rejects(addProvider(issuer, { clientSecret: undefined }), /clientSecret/);
    await t.rejects(requiring(t, { slug: 'unknown' }), /userAuthorization.provider/);
    const provider = await addProvider(issuer);
    await t.rejects(addProvider(issuer, { slug: provider.slug }), /slug_taken/);
    const { slug } = await requiring(t, provider);
    const path = `/providers/${provider.slug}`;
    t.has(await member.api('GET', path), { secretSet: true, servers: [slug] });
    t.equal(await outcome(ledger, 'DELETE', path), '409 provider_in_use');
    await ledger.api('DELETE', `/servers/${slug}`);
    const secrets = async () => (await ledger.core.sql`select 1 from secrets`).length;
    const before = await secrets();
    t.equal(await outcome(ledger, 'DELETE', path), '204');
    t.equal(await secrets(), before - 1);
  });
}
