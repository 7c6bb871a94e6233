import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import { textOf } from '../../support/browser.js';
import { consent, memoryAuthProvider } from '../../support/client-sign-in.js';
import { TEAM } from '../../support/ledger.js';
import { startOidcProvider } from '../../support/oidc-provider.js';
import { startProtectedServer } from '../../support/protected-server.js';

const INFO = { name: 'agent', version: '1.0.0' };

export async function wholeChain(t, { ledger, editor, member, person, nextSlug, keepSecret }) {
  const idp = await startOidcProvider(t);
  const keysOf = (url) => createRemoteJWKSet(new URL(url));
  const [issuerKeys, ledgerKeys] = [
    `${idp.issuer}/jwks`,
    `${ledger.url}/.well-known/jwks.json`,
  ].map(keysOf);
  const turnedAway = new Set();
  const logins = {
    async get(token = '') {
      const verified = await jwtVerify(token, issuerKeys, {
        issuer: idp.issuer,
        audience: server.url,
      }).catch(() => {});
      if (verified) keepSecret(token);
      return !turnedAway.has(token) && verified?.payload.sub;
    },
  };
  const server = await startProtectedServer(t, { issuer: idp.issuer, logins });
  server.takeOver = async ({ method, headers, login, reply }) => {
    if (method !== 'tools/call') return false;
    const expected = { issuer: ledger.url, audience: server.url };
    const { payload } = await jwtVerify(headers['mcp-gateway-identity'], ledgerKeys, expected);
    return reply({
      content: [{ type: 'text', text: `token of ${login}, identity of ${payload.sub}` }],
    });
  };
  idp.configure({
    scopes: ['openid', 'offline_access', 'read', 'write'],
    rotateRefreshToken: true,
    features: {
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: () => ({ scope: 'read write', accessTokenFormat: 'jwt' }),
      },
    },
  });

  async function signInAt({ browser }, link, login) {
    const form = await browser.submit(await browser.open(link));
    t.match(textOf(await browser.submit(form, { login })), 'Connected to');
  }

  /** Has an SDK client sign `who` in to the gateway, given only its URL. */
  async function agentOf(who, newClient, Transport) {
    const authProvider = memoryAuthProvider();
    const transport = () => new Transport(new URL(`${ledger.url}/mcp/${slug}`), { authProvider });
    const first = transport();
    await t.rejects(newClient().connect(first));
    const answer = await consent(who.browser, authProvider.kept.sentTo);
    await first.finishAuth(
      Transport === StreamableHTTPClientTransport ? answer.get('code') : answer,
    );
    const client = newClient();
    await client.connect(transport());
    t.teardown(() => client.close());
    return {
      client,
      call: async () => (await client.callTool({ name: `${slug}__search` })).content[0].text,
    };
  }

  const slug = nextSlug();
  const { server: saved } = await editor.register(slug, server, { auth: { mode: 'oauth' } });
  t.has(saved.auth, {
    client: { source: 'registration' },
    scopes: ['offline_access', 'read', 'write'],
  });
  await signInAt(
    editor,
    (await editor.api('POST', `/servers/${slug}/authorize`)).url,
    'editor-there',
  );
  await ledger.api('POST', '/gateways', { slug, name: slug, team: TEAM, servers: [{ slug }] });

  const first = await agentOf(member, () => new Client(INFO), StreamableHTTPClientTransport);
  const { elicitations } = await first.call().catch((error) => error);
  await signInAt(member, elicitations[0].url, 'first-there');
  const asFirst = `token of first-there, identity of ${member.id}`;
  t.equal(await first.call(), asFirst);

  // The second person's client speaks 2026-07-28, and shows the link as part of the call.
  const colleague = await person('member', 'colleague');
  const options = {
    versionNegotiation: { mode: 'auto' },
    capabilities: { elicitation: { url: {} } },
  };
  const second = await agentOf(
    colleague,
    () => new v2.Client(INFO, options),
    v2.StreamableHTTPClientTransport,
  );
  const signIns = [];
  second.client.setRequestHandler('elicitation/create', ({ params }) => {
    signIns.push(signInAt(colleague, params.url, 'second-there'));
    return { action: 'accept' };
  });
  const asSecond = `token of second-there, identity of ${colleague.id}`;
  t.equal(await second.call(), asSecond);
  t.equal((await Promise.all(signIns)).length, 1);

  const tokenRequests = () => idp.requests.filter((path) => path === '/token').length;
  for (let rotation = 0; rotation < 2; rotation++) {
    for (const { headers } of server.received('tools/call'))
      turnedAway.add(headers.authorization.slice('Bearer '.length));
    const before = tokenRequests();
    const said = await Promise.all([first, second, first, second].map(({ call }) => call()));
    t.strictSame(said, [asFirst, asSecond, asFirst, asSecond]);
    t.equal(tokenRequests() - before, 2, 'each token is refreshed once');
  }

  const { id } = await member.connection(slug);
  t.strictSame(await member.api('DELETE', `/connections/${id}`), { revoked: true });
  await t.rejects(first.call(), { code: -32042 });
  t.equal(await second.call(), asSecond);
}
