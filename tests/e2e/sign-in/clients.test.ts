import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import t from 'tap';
import { createAccessTokens } from '../../../application/client-sign-in/access-tokens.js';
import {
  createDocumentReader,
  REGISTRATIONS_PER_MINUTE,
} from '../../../application/client-sign-in/clients.js';
import { createClientStore } from '../../../infrastructure/client-sign-in/clients-table.js';
import { createOutbound } from '../../../infrastructure/outbound/outbound.js';
import { createTestBrowser, signedInBrowser, textOf } from '../../support/browser.js';
import { cliOf } from '../../support/cli.js';
import {
  CALLBACK,
  consent,
  memoryAuthProvider,
  oauthClient,
  register,
  registeredClient,
} from '../../support/client-sign-in.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { claimsOf, gatewayClient } from '../../support/gateway-client.js';
import { apiClient, startLedger, TEAM } from '../../support/ledger.js';
import { addPerson, outcome } from '../../support/people.js';

const ledger = await startLedger(t);
const { url } = ledger;
const { sql } = ledger.core;
const fixture = await startFixture(t, { tools: [tool('search')] });
await ledger.publish('docs', fixture, { sendIdentityToken: true });
await ledger.gateway('docs');
await ledger.gateway('other', { servers: [{ slug: 'docs' }] });
const member = await addPerson(ledger, { role: 'member' });
const browser = await signedInBrowser(ledger, member.id);
const client = await registeredClient(url, 'docs');

const at = ({ access_token }, slug = 'docs') => gatewayClient(`${url}/mcp/${slug}`, access_token);
const statusAt = async (tokens, slug?) => (await at(tokens, slug).rpc('tools/list')).status;
const errorOf = ({ status, error }) => `${status} ${error}`;
/** The same grant's access token, with another expiry. */
const expiring = ({ refresh_token }, inMs) => ({
  access_token: createAccessTokens(ledger.core.cipher).issue(
    refresh_token.split('.')[0],
    Date.now() + inMs,
  ),
});

/** Serves a client's metadata document, which `change` may rewrite or answer in place of. */
async function documentClient(t, change = (document, _response) => document) {
  const site = await startFixture(t);
  const id = `${site.origin}/client.json`;
  site.intercept = (_, response) => {
    const document = { client_id: id, client_name: 'Described', redirect_uris: [CALLBACK] };
    const changed = change(document, response);
    return response.headersSent || response.end(JSON.stringify(changed));
  };
  return { ...oauthClient(url, id, 'docs'), site };
}

const info = { name: 'test', version: '1' };
const SDKS = {
  v1: [() => new Client(info), StreamableHTTPClientTransport, (query) => query.get('code')],
  v2: [
    () => new v2.Client(info, { versionNegotiation: { mode: 'auto' } }),
    v2.StreamableHTTPClientTransport,
    (query) => query,
  ],
};
for (const [version, [newClient, Transport, answerOf]] of Object.entries(SDKS)) {
  t.test(`the ${version} SDK, given only the address, signs in and refreshes`, async (t) => {
    for (const authProvider of [
      memoryAuthProvider(),
      memoryAuthProvider({ token_endpoint_auth_method: 'client_secret_post' }),
      memoryAuthProvider({ token_endpoint_auth_method: undefined }),
      memoryAuthProvider({}, { client: { client_id: (await documentClient(t)).id, issuer: url } }),
    ]) {
      const { kept } = authProvider;
      const transport = () => new Transport(new URL(`${url}/mcp/docs`), { authProvider });
      const first = transport();
      await t.rejects(newClient().connect(first));
      await first.finishAuth(answerOf(await consent(browser, kept.sentTo)));

      const { refresh_token } = kept.tokens;
      Object.assign(kept.tokens, expiring(kept.tokens, -1));
      const sdk = newClient();
      await sdk.connect(transport());
      t.not(kept.tokens.refresh_token, refresh_token, 'an expired token is refreshed unasked');
      t.match(await sdk.callTool({ name: 'docs__search' }), { content: [{ text: /called/ }] });
      await sdk.close();
      const { headers } = fixture.received('tools/call').at(-1);
      const identity = headers['mcp-gateway-identity'] ?? headers.authorization;
      t.match(claimsOf(identity), { sub: member.id, gateway: 'docs' });
      t.notMatch(JSON.stringify(headers), 'mla_', 'the token is not passed on');
    }
  });
}

t.test('a token opens its own gateway and nothing else, with no query', async (t) => {
  const tokens = await client.signIn(browser);
  t.match(tokens, { token_type: 'Bearer', scope: 'mcp', expires_in: 3600 });
  t.equal(tokens.headers.get('cache-control'), 'no-store');
  t.equal(await statusAt(tokens, 'other'), 401);
  const [grantSecret] = tokens.refresh_token.split('.');
  const altered = tokens.access_token.replace(/.(?=.{9}$)/, (c) => (c === 'A' ? 'B' : 'A'));
  for (const access_token of [tokens.refresh_token, grantSecret, altered]) {
    t.equal(await statusAt({ access_token }), 401);
  }
  for (const token of [tokens.access_token, tokens.refresh_token, grantSecret]) {
    t.equal(await outcome(apiClient(url, token), 'GET', '/me'), '401 unauthenticated');
  }
  const elsewhere = await client.refresh(tokens, { resource: `${url}/mcp/other` });
  t.equal(errorOf(elsewhere), '400 invalid_target');
  await sql.begin(async (tx) => {
    await tx`lock table refresh_chains, registered_clients, access_states`;
    t.equal(await statusAt(tokens), 200, 'while the tables are locked');
  });

  const stored = await Promise.all(
    ['refresh_chains', 'authorization_codes'].map((name) => sql`select * from ${sql(name)}`),
  );
  const kept = [await ledger.api('GET', '/audit/export'), ledger.logs, JSON.stringify(stored)];
  for (const secret of [tokens.access_token, ...tokens.refresh_token.split('.')]) {
    t.notOk(kept.join().includes(secret));
  }
});

t.test('a gateway that takes over a slug inherits no token and no code', async (t) => {
  const create = () => ledger.gateway('reused', { servers: [] });
  await create();
  const early = await registeredClient(url, 'reused');
  const [tokens, code] = [await early.signIn(browser), await early.code(browser)];
  t.equal(await statusAt(tokens, 'reused'), 200);
  await ledger.api('DELETE', '/gateways/reused');
  await create();
  t.equal(await statusAt(tokens, 'reused'), 401);
  t.equal(errorOf(await early.refresh(tokens)), '400 invalid_grant');
  t.equal(errorOf(await early.exchange(code)), '400 invalid_grant');
});

t.test('a refresh repeated at once succeeds; replayed later it revokes the family', async (t) => {
  const first = await client.signIn(browser);
  const racing = await Promise.all(Array.from({ length: 20 }, () => client.refresh(first)));
  t.strictSame([...new Set(racing.map(({ status }) => status))], [200]);
  t.equal(new Set(racing.map(({ refresh_token }) => refresh_token)).size, 1);
  const latest = await client.refresh(racing[0]);
  t.equal(await statusAt(latest), 200);
  const stranger = await registeredClient(url, 'docs');
  t.equal(errorOf(await stranger.refresh(latest)), '400 invalid_grant');

  await sql`update refresh_chains set steps = regexp_replace(steps, '"at":\\d+', '"at":0', 'g')`;
  t.match(await client.refresh(first), { error: 'invalid_grant', error_description: /before/ });
  t.equal(await statusAt(latest), 401);
  t.equal(errorOf(await client.refresh(latest)), '400 invalid_grant');
  t.match(await ledger.api('GET', '/audit/export'), /client_grant\.revoke.*"reason":"replayed"/);
});

t.test('a code works once, for whoever asked, and a wrong try does not spoil it', async (t) => {
  const code = await client.code(browser);
  const stranger = await registeredClient(url, 'docs');
  for (const [fields, expected] of [
    [{ code: 'wrong' }, '400 invalid_grant'],
    [{ code_verifier: 'v'.repeat(43) }, '400 invalid_grant'],
    [{ code_verifier: undefined }, '400 invalid_request'],
    [{ client_id: stranger.id }, '400 invalid_grant'],
    [{ client_id: 'nul\0' }, '401 invalid_client'],
    [{ redirect_uri: `${CALLBACK}/other` }, '400 invalid_grant'],
    [{ resource: `${url}/mcp/other` }, '400 invalid_target'],
    [{ grant_type: 'client_credentials' }, '400 unsupported_grant_type'],
  ]) {
    t.equal(errorOf(await client.exchange(code, fields)), expected, JSON.stringify(fields));
  }
  const asJson = await client.exchange(code, {}, { 'content-type': 'application/json' });
  t.match(asJson, { error: 'invalid_request', error_description: /urlencoded/ });
  const tokens = await client.exchange(code, { resource: `${url.toUpperCase()}/mcp/docs/` });
  t.equal(await statusAt(tokens), 200);
  t.equal(errorOf(await client.exchange(code)), '400 invalid_grant');
  t.equal(await statusAt(tokens), 401, 'a replay revokes what the code gave');
});

t.test('revoking, suspension and leaving take effect at once, and end streams', async (t) => {
  const endings = {
    'the person': async (person) => {
      const [grant] = (await cliOf(person)('client-grants list --json')).json;
      t.match(grant, {
        name: 'Test agent',
        clientId: client.id,
        gateway: 'docs',
        status: 'active',
      });
      t.equal(await outcome(member, 'DELETE', `/client-grants/${grant.id}`), '404 not_found');
      await cliOf(person)(`client-grants revoke ${grant.id}`);
    },
    'the client, by refresh token': (_, { refresh_token: token }) =>
      client.post('/oauth/revoke', { token }),
    'the client, by access token': (_, { access_token: token }) =>
      client.post('/oauth/revoke', { token }),
    suspension: ({ id }) => ledger.api('POST', `/people/${id}/suspend`),
    erasure: ({ id }) => ledger.api('DELETE', `/people/${id}`),
    leaving: (person) => person.api('POST', `/teams/${TEAM}/leave`),
  };
  for (const [name, end] of Object.entries(endings)) {
    const person = await addPerson(ledger, { role: 'member' });
    const tokens = await client.signIn(await signedInBrowser(ledger, person.id));
    const stream = await at(tokens).listen();
    t.match(stream, { status: 200, isOpen: true });
    await end(person, tokens);
    t.equal(await statusAt(tokens), name === 'leaving' ? 404 : 401, name);
    await stream.ended;
    t.equal(errorOf(await client.refresh(tokens)), '400 invalid_grant', name);
  }
  t.equal((await client.post('/oauth/revoke', { token: 'unknown' })).status, 200);
});

t.test('the consent page says who asks, and every answer names the issuer', async (t) => {
  const local = 'http://127.0.0.1:49152/back?keep=a%20b';
  const native = await registeredClient(url, 'docs', {
    client_name: '<img src=x>\u202eAgent',
    redirect_uris: ['http://127.0.0.1/back?keep=a%20b'],
  });
  const address = native.authorizeUrl({ redirect_uri: local, state: 's t' });
  t.match((await createTestBrowser().send(address)).location, `${url}/sign-in?next=`);
  const page = await browser.open(address);
  t.match(
    textOf(page),
    /<img src=x> Agent a name that nobody has checked.*127.0.0.1:49152.*device/,
  );
  t.notMatch(page.text, '<img');
  t.match(page.headers.get('content-security-policy'), "frame-ancestors 'none'");
  const answer = (fields, options = {}) =>
    browser.submit(page, fields, { until: local, ...options });
  const tail = `&state=s+t&iss=${encodeURIComponent(url)}`;
  for (const [decision, begins] of [
    ['allow', '&code='],
    ['deny', '&error=access_denied'],
  ]) {
    const { location } = await answer({ decision });
    t.ok(location.startsWith(local + begins) && location.endsWith(tail), location);
  }
  const origin = 'https://other.example.com';
  t.equal((await answer({ decision: 'allow' }, { origin })).status, 403);
  t.equal((await answer({ decision: 'allow', person: ledger.admin })).status, 200, 'asked again');

  const unnamed = client.authorizeUrl({ resource: undefined });
  const [, gateway] = /value="([^"]+)">other/.exec((await browser.open(unnamed)).text);
  const code = (await consent(browser, unnamed, { gateway })).get('code');
  t.equal(await statusAt(await client.exchange(code, { resource: undefined }), 'other'), 200);
});

t.test('a bad request is explained, and never redirected', async (t) => {
  await ledger.api('POST', '/gateways', { slug: 'closed', name: 'Closed', servers: [] });
  for (const [fields, says, error] of [
    [{ client_id: 'unknown' }, 'not registered here'],
    [{ redirect_uri: `${CALLBACK}/` }, 'has not registered'],
    [{ code_challenge: undefined }, 'PKCE', 'invalid_request'],
    [{ code_challenge_method: 'plain' }, 'PKCE', 'invalid_request'],
    [{ response_type: 'token' }, 'response_type=code', 'unsupported_response_type'],
    [{ resource: `${url}/api/v1` }, "gateway's address", 'invalid_target'],
    [{ resource: `${url}/mcp/closed` }, 'no such gateway, or you may not', 'access_denied'],
    [{ resource: `${url}/mcp/none` }, 'no such gateway, or you may not', 'access_denied'],
  ]) {
    const page = await browser.send(client.authorizeUrl(fields));
    t.match(textOf(page), says);
    t.equal(page.location, null);
    t.equal(/href="https:[^"]*\?error=(\w+)[^"]*iss=/.exec(page.text)?.[1], error);
  }
});

t.test("a client's document is fetched only for a person, cached, and checked", async (t) => {
  const described = await documentClient(t);
  await createTestBrowser().send(described.authorizeUrl());
  await described.exchange('code');
  t.equal(described.site.requests.length, 0);
  t.equal(await statusAt(await described.signIn(browser)), 200);
  t.equal(described.site.requests.length, 1);

  for (const [change, says] of [
    [(d) => ({ ...d, client_id: `${d.client_id}?` }), 'must be the address of the document'],
    [(d) => ({ ...d, client_secret: 'shared' }), 'must not be in a public document'],
    [(d) => ({ ...d, token_endpoint_auth_method: 'private_key_jwt' }), 'only none'],
    [(d) => ({ ...d, padding: 'x'.repeat(20_000) }), 'over 16384 bytes'],
    [(_, response) => response.writeHead(302, { location: described.id }).end(), 'HTTP 302'],
    [(_, response) => response.writeHead(200).end('<html>'), 'not JSON'],
  ]) {
    const faulty = await documentClient(t, change);
    t.match(textOf(await browser.send(faulty.authorizeUrl())), says);
  }
});

t.test('a document is not fetched from an address that the guard forbids', async (t) => {
  const { id, site } = await documentClient(t);
  const outbound = createOutbound(() => ({ networks: [], allowLoopback: false }));
  t.teardown(() => outbound.close());
  const read = createDocumentReader(outbound.fetch, true);
  await t.rejects(read(id), { code: 'invalid_client', message: /can't be read/ });
  t.equal(site.requests.length, 0);
});

t.test('registration is checked and bounded, and a secret is required once given', async (t) => {
  const good = { redirect_uris: [CALLBACK] };
  for (const [metadata, error] of [
    [{ redirect_uris: ['http://client.example.com/'] }, 'invalid_redirect_uri'],
    [{}, 'invalid_client_metadata'],
    ['{', 'invalid_client_metadata'],
    [{ ...good, grant_types: ['client_credentials'] }, 'invalid_client_metadata'],
    [{ ...good, client_name: 'x'.repeat(20_000) }, 'invalid_client_metadata'],
  ]) {
    t.equal(errorOf(await register(url, metadata)), `400 ${error as string}`);
  }
  const { client_id, client_secret } = await register(url, good);
  const confidential = oauthClient(url, client_id, 'docs');
  const code = await confidential.code(browser);
  t.equal(errorOf(await confidential.exchange(code)), '401 invalid_client');
  t.equal((await confidential.exchange(code, { client_secret })).status, 200);

  const store = createClientStore(sql);
  const unused = await register(url, good);
  await store.add({ id: 'newest', name: '', redirectUris: [CALLBACK], secretDigest: null }, 1);
  t.equal(await store.find(unused.client_id), undefined, 'the unused make way');
  t.ok(await store.find(client_id), 'and one that somebody allowed stays');

  let last;
  for (let sent = 0; sent <= 2 * REGISTRATIONS_PER_MINUTE && last?.status !== 429; sent++) {
    last = await register(url, good);
  }
  t.equal(last.status, 429);
  t.match(last.headers.get('retry-after'), /^\d+$/);
});
