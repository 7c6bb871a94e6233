import { createTestBrowser, signedInBrowser, textOf } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { outcome } from '../../support/people.js';
import { sendJson, signInUpToCallback } from '../../support/protected-server.js';
import { linkIn } from './world.js';

const OPENS_URLS = { 'io.modelcontextprotocol/clientCapabilities': { elicitation: { url: {} } } };

export async function consenting(t, { ledger, editor, member, person, served, answers, publish }) {
  const { sql } = ledger.core;
  const says = (t, page, status, text) => {
    answers.push(page.text);
    t.match([page.status, textOf(page)], [status, text]);
  };

  await t.test('before 2026-07-28 the link is a URL elicitation, and is in the text', async (t) => {
    const { slug, server } = await served(t);
    const asked = await member.call(slug);
    t.match(asked.error, {
      code: -32042,
      message: linkIn(asked),
      data: { elicitations: [{ mode: 'url', elicitationId: String }] },
    });
    t.strictSame(server.received('tools/call'), []);
    const page = await member.browser.open(linkIn(asked));
    for (const shown of [server.url, 'read, write', slug]) says(t, page, 200, shown);
    says(t, await member.follow(linkIn(asked)), 200, 'Connected');
    t.ok((await member.call(slug)).result);
    const records = await ledger.list(`/calls?gateway=${slug}`);
    t.has(records, [{ outcome: 'ok' }, { outcome: 'refused', reason: 'consent_required' }]);
  });

  await t.test(
    'from then on it is input_required, and the retry waits for the person',
    async (t) => {
      const { slug } = await served(t);
      const call = (params) => member.call(slug, { modern: true }, params);
      const plain = await call({});
      t.match(plain.error, {
        code: -32010,
        message: plain.error.data.url,
        data: { reason: 'consent_required' },
      });

      const { result } = await call({ _meta: OPENS_URLS });
      const [[key, request]] = Object.entries(result.inputRequests);
      t.match(
        [result.resultType, request],
        [
          'input_required',
          { method: 'elicitation/create', params: { mode: 'url', message: request.params.url } },
        ],
      );
      const retry = (action) => call({ _meta: OPENS_URLS, inputResponses: { [key]: { action } } });
      t.equal((await retry('decline')).error.data.reason, 'consent_declined');
      const retried = retry('accept');
      await member.follow(request.params.url);
      t.equal((await retried).result.resultType, 'complete');
    },
  );

  await t.test('a retry waits for a new connection, when the one held was refused', async (t) => {
    const { slug, issuer } = await served(t, {}, { refreshTokens: false });
    issuer.logins.clear();
    const call = (params) => editor.call(slug, { modern: true }, { _meta: OPENS_URLS, ...params });
    const { inputRequests, requestState } = (await call({})).result;
    const [[key, { params }]] = Object.entries(inputRequests);
    const retried = call({ requestState, inputResponses: { [key]: { action: 'accept' } } });
    await editor.follow(params.url);
    t.equal((await retried).result.resultType, 'complete');
  });

  await t.test("a link works once, for ten minutes, in its person's browser", async (t) => {
    const { slug } = await served(t);
    const link = linkIn(await member.call(slug));
    t.match((await createTestBrowser().send(link)).location, '/sign-in?next=%2Fconnect%2F');
    says(t, await editor.browser.open(link), 403, 'another person');
    const page = await member.browser.open(link);
    says(t, await editor.browser.submit(page), 403, 'another person');
    says(
      t,
      await member.browser.submit(page, {}, { origin: 'https://other.example.com' }),
      403,
      'Only pages of',
    );
    says(t, await member.browser.open(`${link}x`), 404, 'get a new link');
    const presses = await Promise.all(
      [1, 2, 3].map(() => member.browser.submit(page, {}, { until: 'http' })),
    );
    t.strictSame(
      presses.map(({ status }) => status).sort((a, b) => a - b),
      [303, 404, 404],
    );

    const before = Date.now();
    const { url, expiresAt } = await member.api('POST', '/consent-links', { server: slug });
    t.ok(
      Date.parse(expiresAt) >= before + 600_000 && Date.parse(expiresAt) <= Date.now() + 600_000,
    );
    await sql`update consents set expires_at = ${new Date(before)}`;
    says(t, await member.browser.open(url), 404, 'over 10 minutes old');
  });

  await t.test('a link lapses when what it asks for changes', async (t) => {
    const { slug } = await served(t, { scopes: ['read'] });
    const link = linkIn(await member.call(slug));
    await ledger.api('PATCH', `/servers/${slug}`, { auth: { mode: 'oauth', scopes: ['write'] } });
    says(t, await member.browser.open(link), 409, 'has changed');
  });

  await t.test('state works once, for ten minutes, in the browser that began', async (t) => {
    const { slug, issuer } = await served(t);
    const callback = await signInUpToCallback(
      member.browser,
      linkIn(await member.call(slug)),
      'member',
    );
    const elsewhere = [
      editor.browser,
      await signedInBrowser(ledger, member.id),
      createTestBrowser(),
    ];
    for (const browser of elsewhere)
      says(t, await browser.send(callback), 403, /another browser|this browser/);
    says(
      t,
      await member.browser.send(callback.replace('state=', 'state=x')),
      404,
      'get a new link',
    );
    const state = new URL(callback).searchParams.get('state');
    says(t, await member.browser.send(`${ledger.url}/connect/${state}`), 404, 'get a new link');
    t.equal(issuer.grants.length, 1, "only the reader's code has been redeemed");
    const both = await Promise.all([1, 2].map(() => member.browser.send(callback)));
    t.strictSame(
      both.map(({ status }) => status).sort((a, b) => a - b),
      [200, 404],
    );
    t.equal(issuer.grants.length, 2);

    const { url } = await member.api('POST', '/consent-links', { server: slug });
    const late = await signInUpToCallback(member.browser, url, 'member');
    await sql`update consents set expires_at = ${new Date(0)}`;
    says(t, await member.browser.send(late), 404, 'over 10 minutes old');
    t.ok((await member.call(slug)).result);
  });

  await t.test('a bad answer says what to do, and the earlier connection stays', async (t) => {
    const { slug, issuer } = await served(t);
    await member.connect(slug);
    const { id } = await member.connection(slug);
    const redeemed = issuer.grants.length;
    const answered = (answer) => ((issuer.answer = answer), member.connect(slug));
    says(t, await answered((fields) => ({ ...fields, iss: `${fields.iss}/` })), 400, 'not from');
    says(t, await answered(({ code, state }) => ({ code, state })), 400, "doesn't name its issuer");
    says(
      t,
      await answered(({ state, iss }) => ({ state, iss, error: 'invalid_target' })),
      400,
      'Send resource indicator',
    );
    const denied = await answered(({ state, iss }) => ({
      state,
      iss,
      error: 'access_denied',
      error_description: '<script>',
    }));
    says(t, denied, 400, 'not granted');
    t.match(denied.text, 'access_denied: &#60;script&#62;');
    t.equal(issuer.grants.length, redeemed);

    says(
      t,
      await answered((fields) => ({ ...fields, code: 'made-up-code' })),
      400,
      /did not accept the code.*code=\[redacted\]/,
    );
    issuer.clients.get('app').method = 'none';
    says(t, await answered(undefined), 400, /doesn't accept the client.*\[redacted\]/);
    for (const body of [
      {},
      { access_token: 'two\nlines' },
      { access_token: 'bound', token_type: 'DPoP' },
    ]) {
      issuer.takeOver = ({ path }, response) =>
        path.endsWith('/token') && sendJson(response, 200, body);
      says(t, await member.connect(slug), 400, 'sent no usable');
    }
    t.equal((await member.connection(slug)).id, id);
    t.ok((await member.call(slug)).result);
  });

  await t.test('people see and revoke their own connections, and nobody else does', async (t) => {
    const { slug, issuer } = await served(t);
    await member.connect(slug);
    const connection = await member.connection(slug);
    t.has(connection, {
      authorizationServer: issuer.issuer,
      scopes: ['read', 'write'],
      usable: true,
    });
    t.strictSame(await ledger.list('/connections'), []);
    for (const other of [editor, ledger])
      t.equal(await outcome(other, 'DELETE', `/connections/${connection.id}`), '404 not_found');
    t.strictSame(await member.api('DELETE', `/connections/${connection.id}`), { revoked: true });
    t.strictSame(issuer.revoked.toSorted(), issuer.issued.slice(2).sort());
    t.equal((await member.call(slug)).error.code, -32042);
    t.ok((await editor.call(slug)).result);
    t.has(await ledger.list(`/audit?server=${slug}&action=connection.revoke`), [
      { actor: member.id },
    ]);

    issuer.takeOver = (_, response) => response.writeHead(503).end();
    t.strictSame(await editor.api('DELETE', `/connections/${(await editor.connection(slug)).id}`), {
      revoked: false,
    });
    t.equal(await editor.connection(slug), undefined);
  });

  await t.test(
    'an outsider can connect only to a published server, and erasure ends it',
    async (t) => {
      const { slug, issuer } = await served(t);
      const outsider = await person(undefined, 'outsider');
      t.equal(await outcome(outsider, 'POST', '/consent-links', { server: slug }), '404 not_found');
      await publish(slug);
      await outsider.connect(slug);
      await outsider.api('POST', '/consent-links', { server: slug });
      await ledger.api('DELETE', `/people/${outsider.id}`);
      await eventually('both tokens are revoked', () => issuer.revoked.length === 2);
      const left = await sql`
      select 1 from connections where person = ${outsider.id}
      union all select 1 from consents where person = ${outsider.id}`;
      t.equal(left.length, 0);
    },
  );
}
