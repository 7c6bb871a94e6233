import { cliOf } from '../../support/cli.js';
import { startFixture } from '../../support/fixture-server.js';
import { TEAM } from '../../support/ledger.js';
import { APP } from './world.js';

const linkOf = ({ stdout }) => /http\S+/.exec(stdout)[0];

export async function commands(t, { ledger, editor, pair, view, nextSlug, ...world }) {
  const [asEditor, asAdmin] = [cliOf(editor), cliOf(ledger)];
  const stdin = `${APP.clientSecret}\n`;

  await t.test('an OAuth server is detected, added, authorized and left', async (t) => {
    const { slug, server, issuer } = await pair(t);
    const detected = await asEditor(`detect ${server.url}`);
    for (const shown of [
      'OAuth: each person signs in',
      issuer.issuer,
      '--oauth-client register',
      `POST ${server.url}`,
    ])
      t.match(detected.stdout, shown);
    const add = `servers add ${slug} ${server.url} --team ${TEAM} --client-id app --scope read`;
    t.match(await asEditor(add, { stdin }), { code: 2, stderr: /need --oauth/ });
    t.match(await asEditor(`${add} --oauth`, { stdin }), {
      code: 0,
      stdout: `mcp-ledger authorize ${slug}`,
    });
    await editor.follow(linkOf(await asEditor(`authorize ${slug} --drift-watch`)));
    t.match(
      (await asEditor(`servers show ${slug}`)).stdout,
      /Scopes +read\n[^]*Capabilities read as +editor, scheduled checks too/,
    );
    await asEditor(`connections drift-watch ${slug} off`);
    await asEditor(`servers edit ${slug} --oauth --no-scope --no-resource-indicator`);
    const { auth, reader } = await view(slug);
    t.strictSame([auth.scopes, auth.sendResourceIndicator, reader.driftWatch], [[], false, false]);

    t.match(
      (await asEditor('connections list')).stdout,
      new RegExp(`^${slug} +${issuer.issuer}`, 'm'),
    );
    t.equal((await asEditor(`connections revoke ${slug}`)).code, 7);
    t.match((await asEditor(`connections revoke ${slug} --yes`)).stdout, 'They are revoked');
    t.equal((await asEditor(`connections revoke ${slug}`)).code, 4);
    await editor.follow(linkOf(await asEditor(`connections add ${slug}`)));
    t.match(
      (await asEditor(`servers edit ${slug} --no-oauth --yes`)).stdout,
      'connections will be deleted',
    );
    t.equal(await editor.connection(slug), undefined);
  });

  await t.test('a provider is added, required, edited and deleted', async (t) => {
    const [{ urls }, server, provider, slug] = [
      await world.issuer(t),
      await startFixture(t),
      nextSlug(),
      nextSlug(),
    ];
    const where = `--authorization-url ${urls.authorizationUrl} --token-url ${urls.tokenUrl} --revocation-url ${urls.revocationUrl}`;
    t.match(
      (await asAdmin(`providers add ${provider} ${where} --client-id app`, { stdin })).stdout,
      /Secret stored +yes/,
    );
    await asEditor(
      `servers add ${slug} ${server.url} --team ${TEAM} --require-provider ${provider} --scope a --scope b`,
    );
    t.strictSame((await view(slug)).userAuthorization, { provider, scopes: ['a', 'b'] });
    t.match((await asEditor('providers list')).stdout, new RegExp(`^${provider} .* ${slug}$`, 'm'));
    t.equal((await asAdmin(`providers edit ${provider} --client-id other`, { stdin })).code, 7);
    const { json } = await asAdmin(`providers edit ${provider} --no-revocation-url --json`);
    t.strictSame([json.revocationUrl, json.clientId, json.secretSet], [undefined, 'app', true]);
    t.equal((await asAdmin(`providers delete ${provider} --yes`)).code, 5);
    await asEditor(`servers edit ${slug} --no-require-provider --yes`);
    t.equal((await asAdmin(`providers delete ${provider} --yes`)).code, 0);
    t.equal((await asAdmin(`providers show ${provider}`)).code, 4);
  });
}
