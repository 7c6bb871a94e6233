import { createConnections } from '../../../interfaces/root/serving.js';
import { termsOf } from '../../../domain/oauth/terms.js';
import { eventually } from '../../support/eventually.js';
import { tool } from '../../support/fixture-server.js';
import { claimsOf, gatewayClient } from '../../support/gateway-client.js';
import { startReplica, TEAM } from '../../support/ledger.js';
import { sendJson } from '../../support/protected-server.js';

const isTokenRequest = ({ path }) => path.endsWith('/token');

/** Makes the token endpoint wait. Gives a way to wait for a request, and one to let it go on. */
function holdTokenRequests(issuer) {
  let [held, release] = [0, undefined];
  const released = new Promise((resolve) => (release = resolve));
  issuer.takeOver = async (request) => {
    if (!isTokenRequest(request)) return;
    held++;
    await released;
  };
  return { arrived: () => eventually('a refresh is under way', () => held > 0), release };
}

export async function calling(t, { ledger, editor, member, served, stored }) {
  /** A server to which the member is connected with a token that lasts `expiresIn` seconds. */
  async function connected(t, expiresIn = 3600, auth = {}) {
    const setup = await served(t, auth);
    setup.issuer.expiresIn = expiresIn;
    await member.connect(setup.slug);
    setup.issuer.expiresIn = 3600;
    return setup;
  }

  await t.test("each call carries its caller's token and identity, and no key", async (t) => {
    const { slug, server } = await connected(t);
    const callers = [member, editor, member, editor, member, editor];
    await Promise.all(callers.map((caller) => caller.call(slug)));
    const calls = server.received('tools/call');
    t.equal(calls.length, callers.length);
    for (const { login, headers } of calls)
      t.equal(claimsOf(headers['mcp-gateway-identity']).name, login);
    t.notMatch(JSON.stringify(server.requests), member.key);

    await ledger.api('PATCH', `/servers/${slug}`, { sendIdentityToken: false });
    await member.call(slug);
    const { login, headers } = server.received('tools/call').at(-1);
    t.strictSame([login, headers['mcp-gateway-identity']], ['member', undefined]);
  });

  await t.test('a service account is refused', async (t) => {
    const { slug, server } = await served(t);
    const accounts = `/teams/${TEAM}/service-accounts`;
    const { id } = await ledger.api('POST', accounts, { name: 'Nightly' });
    const { key } = await ledger.api('POST', `${accounts}/${id}/keys`, { name: 'Nightly' });
    const { error } = await gatewayClient(`${ledger.url}/mcp/${slug}`, key).call(`${slug}__search`);
    t.has(error, { code: -32010, data: { reason: 'person_required' } });
    t.strictSame(server.received('tools/call'), []);
  });

  await t.test('a token is refreshed a minute before it expires, and not earlier', async (t) => {
    for (const [expiresIn, refreshes] of [
      [59, 1],
      [600, 0],
    ]) {
      const { slug, issuer } = await connected(t, expiresIn);
      for (let call = 0; call < 2; call++) t.ok((await member.call(slug)).result);
      t.equal(issuer.refreshes().length, refreshes);
    }
  });

  await t.test('two processes that need a rotating token refresh it once', async (t) => {
    const { slug, issuer } = await connected(t, 30);
    const { appUrl, sql, cipher, services, outbound } = ledger.core;
    const { catalog, access } = services.snapshot.current();
    const terms = termsOf(
      [...catalog.values()].find(({ server }) => server.slug === slug).server,
      access.providers,
    );
    const other = createConnections(appUrl, sql, cipher, services.secrets, outbound.fetch);
    const hold = holdTokenRequests(issuer);
    const calls = Array.from({ length: 10 }, () => member.call(slug));
    await hold.arrived();
    const uses = Array.from({ length: 10 }, () =>
      other.tokens.use(terms, member.id, async ({ tokens }) => tokens),
    );
    t.ok((await editor.call(slug)).result, 'the database is not held up meanwhile');
    hold.release();
    t.ok((await Promise.all(calls)).every(({ result }) => result));
    t.strictSame(
      new Set((await Promise.all(uses)).map(({ outcome }) => outcome.refreshToken)),
      new Set([issuer.issued.at(-1)]),
    );
    t.equal(issuer.refreshes().length, 1);
  });

  const skip = ledger.settings.DATABASE_URL ? false : 'needs TEST_DATABASE_URL';
  await t.test(
    'twenty calls on two replicas make one refresh, and the connection survives',
    { skip },
    async (t) => {
      const { slug, issuer } = await connected(t, 30);
      const replica = await startReplica(ledger.settings);
      t.teardown(replica.close);
      const calls = Array.from({ length: 20 }, (_, i) => member.call(slug, i % 2 ? replica : {}));
      t.ok((await Promise.all(calls)).every(({ result }) => result));
      t.equal(issuer.refreshes().length, 1);
      issuer.logins.clear();
      t.ok((await member.call(slug, { url: replica.url })).result);
    },
  );

  await t.test('the lock of a replica that died lapses', async (t) => {
    const { slug, issuer } = await connected(t, 30);
    await ledger.core.sql`update connections set locked_until = now() + interval '0.2 s'`;
    t.ok((await member.call(slug)).result);
    t.equal(issuer.refreshes().length, 1);
  });

  await t.test('rotated tokens outlast a failure to store them', async (t) => {
    const { slug, issuer } = await connected(t, 30);
    const { store } = ledger.core.services.connections;
    const { renew } = store;
    store.renew = () => {
      store.renew = renew;
      return Promise.reject(new Error('The database is restarting'));
    };
    t.ok((await member.call(slug)).result);
    issuer.logins.clear();
    t.ok((await member.call(slug)).result);
  });

  await t.test('invalid_grant erases the tokens and asks for consent again', async (t) => {
    const { slug, issuer } = await connected(t, 30);
    issuer.forgetGrants();
    t.equal((await member.call(slug)).error.code, -32042);
    t.equal(await stored(slug), 1);
  });

  await t.test('an outage keeps the tokens, and one that still works is used', async (t) => {
    const { slug, issuer } = await connected(t, 50);
    const outages = [
      (response) => response.destroy(),
      (response) => sendJson(response, 503, { error: 'invalid_grant' }),
      (response) => sendJson(response, 401, { error: 'invalid_client' }),
    ];
    issuer.takeOver = (_, response) => outages[0](response);
    t.ok((await member.call(slug)).result);
    issuer.logins.clear();
    for (const outage of outages) {
      issuer.takeOver = (_, response) => outage(response);
      t.equal((await member.call(slug)).error.data.reason, 'token_refresh_failed');
    }
    issuer.takeOver = undefined;
    t.ok((await member.call(slug)).result);
  });

  await t.test('a 401 gets one refresh and one retry', async (t) => {
    const { slug, issuer, server } = await connected(t);
    issuer.logins.clear();
    t.ok((await member.call(slug)).result);
    t.strictSame([issuer.refreshes().length, server.received('tools/call').length], [1, 1]);
    server.takeOver = ({ method }, response) =>
      method === 'tools/call' && response.writeHead(401).end();
    t.has((await member.call(slug)).error, {
      code: -32603,
      data: { reason: 'credentials_refused' },
    });
    t.strictSame([issuer.refreshes().length, server.received('tools/call').length], [2, 3]);
    t.ok((await member.connection(slug)).usable);
  });

  await t.test('without a refresh token, a refused one asks for consent again', async (t) => {
    const { slug, issuer } = await served(t, {}, { refreshTokens: false });
    t.ok((await editor.call(slug)).result);
    issuer.logins.clear();
    t.equal((await editor.call(slug)).error.code, -32042);
  });

  await t.test('a server gets no scope by asking, but one that an editor has added', async (t) => {
    const { slug, server } = await connected(t, 3600, { scopes: ['read'] });
    const headers = { 'www-authenticate': 'Bearer error="insufficient_scope", scope="write"' };
    server.takeOver = ({ method }, response) =>
      method === 'tools/call' && response.writeHead(403, headers).end();
    t.match((await member.call(slug)).error, {
      message: /write/,
      data: { reason: 'insufficient_scope' },
    });
    await ledger.api('PATCH', `/servers/${slug}`, {
      auth: { mode: 'oauth', scopes: ['read', 'write'] },
    });
    t.equal((await member.call(slug)).error.code, -32042);
    await member.connect(slug);
    t.equal(
      (await member.call(slug)).error.data.reason,
      'insufficient_scope',
      'and never in a loop',
    );
  });

  await t.test('a withdrawal during a refresh stops the call', async (t) => {
    const { slug, issuer, server } = await connected(t, 30);
    const hold = holdTokenRequests(issuer);
    const call = member.call(slug);
    await hold.arrived();
    server.tools = [tool('search', { title: 'Changed' })];
    await ledger.refresh(slug);
    hold.release();
    t.equal((await call).error.code, -32602);
    t.strictSame(server.received('tools/call'), []);
  });

  await t.test('a revocation during a refresh takes the new tokens too', async (t) => {
    const { slug, issuer } = await connected(t, 30);
    const hold = holdTokenRequests(issuer);
    const call = member.call(slug);
    await hold.arrived();
    await member.api('DELETE', `/connections/${(await member.connection(slug)).id}`);
    hold.release();
    t.equal((await call).error.code, -32042);
    t.strictSame(issuer.revoked.toSorted(), issuer.issued.slice(2).sort());
  });

  await t.test(
    'an echoed token reaches no client, in a result, progress or an error',
    async (t) => {
      const { slug, server } = await connected(t);
      server.takeOver = ({
        method,
        params,
        headers: { authorization: text },
        send,
        reply,
        fail,
      }) => {
        if (method !== 'tools/call') return false;
        if (params.arguments?.fail) return fail(-32000, text, { text });
        const progress = { progressToken: params._meta.progressToken, progress: 1, message: text };
        send({ jsonrpc: '2.0', method: 'notifications/progress', params: progress });
        const echo = JSON.stringify({
          content: [{ type: 'text', text: JSON.stringify({ text }) }],
        });
        return reply(echo.replace(/}$/, ',"structuredContent":{"n":9223372036854775807}}'));
      };
      const { messages, text } = await member.call(slug, {}, { _meta: { progressToken: 'p' } });
      t.match(messages, [
        { params: { message: 'Bearer [redacted]' } },
        { result: { content: [{ text: /\[redacted\]/ }] } },
      ]);
      t.match(text, '9223372036854775807');
      t.match(
        (await member.call(slug, {}, { arguments: { fail: true } })).error.data.text,
        '[redacted]',
      );
    },
  );

  await t.test(
    "a kept session is opened and ended with its caller's token, which no question shows",
    async (t) => {
      const { slug, server } = await connected(t);
      await ledger.api('PATCH', `/servers/${slug}`, { session: 'per_client', elicitation: true });
      server.sessions = true;
      server.takeOver = ({ method, headers, fail }) =>
        method === 'tools/call' &&
        fail(-32042, 'Visit', {
          elicitations: [{ mode: 'url', url: 'https://a.example', message: headers.authorization }],
        });
      const asked = await member.call(slug, { headers: { 'mcp-session-id': 'one.url' } });
      t.match(asked.error.data.elicitations[0].message, /asks: \[redacted\]$/);
      t.equal(server.openSessions.size, 1);
      await ledger.api('DELETE', `/gateways/${slug}`);
      await eventually('the session has ended', () => server.openSessions.size === 0);
      t.match(server.requests.at(-1), { httpMethod: 'DELETE', login: 'member' });
    },
  );

  await t.test("tokens that are copied into another person's row do not open", async (t) => {
    const { slug } = await connected(t);
    const [from, to] = [await editor.connection(slug), await member.connection(slug)];
    await ledger.core.sql`
      update connections set (owner, sealed) = (select owner, sealed from connections where id = ${from.id})
      where id = ${to.id}`;
    t.equal((await member.call(slug)).error.code, -32042);
  });
}
