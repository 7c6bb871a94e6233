import { textOf } from '../../support/browser.js';
import { startFixture } from '../../support/fixture-server.js';
import { TEAM } from '../../support/ledger.js';
import { outcome } from '../../support/people.js';
import { sendJson } from '../../support/protected-server.js';
import { APP } from './world.js';

export async function saving(t, { ledger, editor, pair, view }) {
  const save = ({ slug, server }, auth) =>
    ledger.register(slug, server, { auth: { mode: 'oauth', ...auth } });
  const refusal = ({ slug, server: { url } }, auth, rest = {}) =>
    outcome(ledger, 'POST', `/teams/${TEAM}/servers`, {
      slug,
      name: slug,
      url,
      auth: { mode: 'oauth', ...auth },
      ...rest,
    });
  const works = async (t, slug) =>
    t.match(textOf(await editor.authorize(slug)), 'Capabilities listed: 1');

  await t.test(
    'a client is registered on save, once, and the suggested scopes are chosen',
    async (t) => {
      const setup = await pair(t);
      const { issuer, slug } = setup;
      const { server, refresh } = await save(setup, {});
      t.has(server.auth, {
        client: { source: 'registration', secretSet: true },
        scopes: ['read', 'write'],
        sendResourceIndicator: true,
      });
      t.match(refresh, { ok: false, error: { message: /must authorize/ } });
      t.has(issuer.clients.get(server.auth.client.clientId).asked, {
        redirect_uris: [`${ledger.url}/connect/callback`],
        application_type: 'native',
        grant_types: ['authorization_code', 'refresh_token'],
      });
      await works(t, slug);

      const edit = (renew) => ({
        auth: { mode: 'oauth', client: { source: 'registration', renew } },
      });
      t.strictSame((await ledger.api('PATCH', `/servers/${slug}`, edit(false))).effects, []);
      t.match(await ledger.api('POST', `/servers/${slug}/edit-preview`, edit(true)), {
        effects: [{ code: 'signs_everyone_out' }],
      });
      t.equal(await refusal(setup, {}), '409 slug_taken');
      t.equal(issuer.clients.size, 2);
      await ledger.api('PATCH', `/servers/${slug}`, edit(true));
      t.equal(issuer.clients.size, 3);
    },
  );

  await t.test('an entered client works with each token method', async (t) => {
    for (const tokenMethod of ['client_secret_basic', 'client_secret_post', 'none']) {
      const setup = await pair(t);
      const clientSecret = tokenMethod === 'none' ? undefined : APP.clientSecret;
      setup.issuer.clients.set('app', { secret: clientSecret, method: tokenMethod });
      await save(setup, { client: { ...APP, clientSecret, tokenMethod } });
      await works(t, setup.slug);
    }
  });

  await t.test('the metadata document is a client only where it can be fetched', async (t) => {
    const setup = await pair(t, { metadata: { client_id_metadata_document_supported: true } });
    const client = { source: 'metadata_document' };
    t.equal(await refusal(setup, { client }), '400 client_not_available');

    const documentUrl = `${ledger.url}/connect/client-metadata.json`;
    t.has(await (await fetch(documentUrl)).json(), {
      client_id: documentUrl,
      client_name: 'mcp-ledger',
      redirect_uris: [`${ledger.url}/connect/callback`],
      token_endpoint_auth_method: 'none',
    });
    // As if APP_URL were public, which it cannot be while loopback servers are allowed.
    const { authorizationServers } = ledger.core.services.connections;
    authorizationServers.documentUrl = documentUrl;
    t.teardown(() => void (authorizationServers.documentUrl = undefined));
    setup.issuer.clients.set(documentUrl, { method: 'none' });
    t.has((await save(setup, {})).server.auth.client, { ...client, clientId: documentUrl });
    await works(t, setup.slug);
  });

  await t.test('PKCE, the scopes and the resource go with the requests as chosen', async (t) => {
    const setup = await pair(t);
    const { issuer, server, slug } = setup;
    await save(setup, { client: APP, scopes: ['write', 'read', 'write'] });
    await works(t, slug);
    t.has(issuer.authorizations[0], {
      response_type: 'code',
      code_challenge_method: 'S256',
      scope: 'read write',
      resource: server.url,
    });
    await ledger.api('PATCH', `/servers/${slug}`, {
      auth: { mode: 'oauth', scopes: [], sendResourceIndicator: false },
    });
    await works(t, slug);
    for (const sent of [issuer.authorizations[1], issuer.grants[1]])
      t.notOk('scope' in sent || 'resource' in sent);
  });

  await t.test(
    'a server that anybody may initialize gives its challenge when listed',
    async (t) => {
      const setup = await pair(t, {}, { challenge: 'Bearer scope="read"' });
      const { server } = setup;
      const guard = server.intercept;
      server.intercept = (request, response) =>
        !/initialize/.test(request.method) && guard(request, response);
      t.strictSame((await save(setup, { client: APP })).server.auth.scopes, ['read']);
      await works(t, setup.slug);
    },
  );

  await t.test('a resource without a slash is sent byte for byte', async (t) => {
    const setup = await pair(
      t,
      {},
      { challenge: null, metadataPath: '/.well-known/oauth-protected-resource' },
    );
    const { issuer, server, slug } = setup;
    server.metadata = { resource: server.origin };
    await save(setup, { client: APP });
    await works(t, slug);
    t.strictSame(
      [issuer.authorizations[0].resource, issuer.grants[0].resource],
      [server.origin, server.origin],
    );
  });

  await t.test('what cannot work is refused, and nothing is kept of it', async (t) => {
    const setup = await pair(t);
    const { issuer, slug } = setup;
    const secrets = async () => (await ledger.core.sql`select 1 from secrets`).length;
    const before = await secrets();
    t.equal(
      await refusal({ slug, server: await startFixture(t) }, { client: APP }),
      '400 oauth_not_available',
    );
    t.equal(await refusal(setup, { authorizationServer: issuer.urls }), '400 invalid_input');
    t.equal(await refusal(setup, { name: 'Authorization', value: 'static' }), '400 invalid_input');
    t.equal(await refusal(setup, { scopes: ['read write'] }), '400 invalid_input');
    t.equal(await refusal(setup, { scopes: ['raed'] }), '400 unsupported_scope');
    t.equal(
      await refusal(setup, { client: { source: 'provider', provider: 'none' } }),
      '400 client_not_available',
    );
    t.equal(
      await refusal(setup, {
        client: { ...APP, clientSecret: '', tokenMethod: 'client_secret_post' },
      }),
      '400 client_secret_required',
    );
    issuer.takeOver = ({ path }, response) =>
      path.endsWith('/register') && sendJson(response, 400, { error: 'invalid_redirect_uri' });
    t.equal(await refusal(setup, {}), '400 registration_failed');
    issuer.metadata = { registration_endpoint: undefined };
    t.equal(await refusal(setup, {}), '400 client_not_available');
    issuer.metadata = { code_challenge_methods_supported: ['plain'] };
    t.equal(await refusal(setup, { client: APP }), '400 oauth_not_available');
    await t.rejects(view(slug), /404/);
    t.equal(await secrets(), before);

    issuer.metadata = {};
    t.equal(
      await refusal(setup, { client: APP, scopes: ['admin'], allowUnlistedScopes: true }),
      '201',
    );
  });
}
