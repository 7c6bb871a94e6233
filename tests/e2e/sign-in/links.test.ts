import { createHash } from 'node:crypto';
import t from 'tap';
import { firstSignInLink, freshSignInLink } from '../../../interfaces/root/installation.js';
import { createTestBrowser, openLink, signedInBrowser, textOf } from '../../support/browser.js';
import { cliOf, runCli } from '../../support/cli.js';
import { registeredClient } from '../../support/client-sign-in.js';
import { hasBrowser, startBrowser, violations } from '../../support/console.js';
import { startFixture } from '../../support/fixture-server.js';
import { startLedger, TEAM } from '../../support/ledger.js';
import { addPerson, outcome } from '../../support/people.js';

const ledger = await startLedger(t);
const { url } = ledger;
const { sql } = ledger.core;
const linkFor = async ({ id }, admin = ledger) =>
  (await admin.api('POST', `/people/${id}/sign-in-link`)).url;
const whoIs = async (browser) => {
  const { status, body } = await browser.api(url, 'GET', '/me');
  return body.id ?? status;
};
async function browserWith(link) {
  const browser = createTestBrowser();
  await browser.submit(await openLink(browser, link), {}, { until: url });
  return browser;
}
const refusalOf = async (link) => textOf(await openLink(createTestBrowser(), link));

t.test('a start prints a fresh link only while nobody has signed in', async (t) => {
  t.equal(await freshSignInLink(ledger.core), undefined, 'nor if the first printed none');
  await firstSignInLink(ledger.core, ledger.admin);
  t.ok(await freshSignInLink(ledger.core));
  await signedInBrowser(ledger);
  t.equal(await freshSignInLink(ledger.core), undefined);
});

t.test('a link survives previews, signs in once, and leaves its secret nowhere', async (t) => {
  const person = await addPerson(ledger, { name: '<b>Editor</b>' });
  const link = await linkFor(person);
  const [, secret] = link.split('#');
  await fetch(link);
  const scanned = await openLink(createTestBrowser(), link);
  t.match(textOf(scanned), `signs you in as <b>Editor</b> (${person.email})`);

  const browsers = Array.from({ length: 5 }, createTestBrowser);
  const answers = await Promise.all(browsers.map((b) => b.submit(scanned, {}, { until: url })));
  t.strictSame(answers.map(({ status }) => status).sort(), [200, 403, 403, 403, 403]);
  const winner = answers.findIndex(({ status }) => status === 200);
  t.match(answers[winner].headers.get('set-cookie'), /HttpOnly; SameSite=Lax/);
  t.equal(await whoIs(browsers[winner]), person.id);
  t.match(await refusalOf(link), /already used\. Ask a platform admin for a new one/);

  const audit = await ledger.api('GET', '/audit/export');
  t.match(audit, /person\.sign_in_link[^]*person\.sign_in"/);
  const cookie = browsers[winner].jarOf(url).get('mcp_ledger_session');
  const kept = [audit, ledger.logs, JSON.stringify(await sql`select * from sessions`)].join();
  t.notOk([secret, cookie, browsers[winner].proofs.get(url)].some((each) => kept.includes(each)));
});

t.test('a link that is wrong, expired, replaced or lapsed signs nobody in', async (t) => {
  const person = await addPerson(ledger);
  const replaced = await linkFor(person);
  const expired = await linkFor(person);
  t.match(await refusalOf(replaced), 'replaced');
  t.match(await refusalOf(expired.slice(0, -1)), 'incomplete');
  await sql`update sign_in_links set expires_at = now() - interval '1s' where person = ${person.id}`;
  t.match(await refusalOf(expired), 'expired');

  const admin = await addPerson(ledger, { platformRole: 'admin' });
  const kept = await linkFor(person, admin);
  await ledger.api('PUT', `/people/${admin.id}/platform-role`, { role: null });
  t.match(await refusalOf(kept), 'Ask a platform admin');

  const held = await linkFor(person);
  await ledger.api('POST', `/people/${person.id}/suspend`);
  t.match(await refusalOf(held), 'suspended');
  const path = `/people/${person.id}/sign-in-link`;
  t.equal(await outcome(ledger, 'POST', path), '409 person_not_active');
  await ledger.api('POST', `/people/${person.id}/reinstate`);
  t.match(await refusalOf(held), 'already used');
});

t.test('a pasted link leads back to where the person was going, on this site only', async (t) => {
  for (const [next, expected] of [
    ['/servers?team=a', '/servers?team=a'],
    ['//example.com', '/'],
    ['/\\example.com', '/'],
  ]) {
    const browser = createTestBrowser();
    const page = await browser.open(`${url}/sign-in?next=${encodeURIComponent(next)}`);
    const link = (await ledger.api('POST', '/me/sign-in-link')).url;
    const wrapped = ` <${link.slice(0, -9)}\r\n ${link.slice(-9)}>.`;
    const confirm = await browser.submit(page, { link: wrapped });
    t.equal((await browser.submit(confirm, {}, { until: url })).location, url + expected);
  }
});

t.test('another site can neither sign a browser in nor use its session', async (t) => {
  const origin = 'https://other.example.com';
  const browser = await signedInBrowser(ledger);
  const page = await openLink(browser, await linkFor(await addPerson(ledger)));
  t.match(textOf(page), 'That signs First admin out');
  t.equal((await browser.submit(page, {}, { origin })).status, 403);
  for (const headers of [{ origin }, { origin: 'null' }, {}]) {
    for (const [path, body] of [
      ['/keys', { name: 'k' }],
      ['/sign-out', {}],
    ]) {
      const answer = await browser.api(url, 'POST', path, body, headers);
      t.match(answer, { status: 403, body: { code: 'cross_site_request' } });
    }
  }
  t.equal((await browser.api(url, 'POST', '/keys', { name: 'k' })).status, 201);
  const atGateway = await browser.send(`${url}/mcp/any`, { method: 'POST' });
  t.equal(atGateway.status, 401, 'the cookie opens no gateway');
});

t.test('the cookie, which other ports of the host are sent too, does nothing alone', async (t) => {
  const person = await addPerson(ledger, { role: 'member' });
  await ledger.api('POST', '/gateways', { slug: 'port', name: 'Port', team: TEAM, servers: [] });
  const client = await registeredClient(url, 'port');
  const own = await signedInBrowser(ledger, person.id);
  const [cookie, proof] = [own.jarOf(url).get('mcp_ledger_session'), own.proofs.get(url)];
  const another = await signedInBrowser(ledger, person.id);
  const [, anotherEnding] = another.jarOf(url).get('mcp_ledger_session').split('.');
  for (const [heldCookie, heldProof] of [
    [cookie, ''],
    [cookie, cookie.split('.')[1]],
    [cookie, another.proofs.get(url)],
    [`${cookie.split('.')[0]}.${anotherEnding}`, another.proofs.get(url)],
    ['', proof],
  ]) {
    const holder = createTestBrowser();
    holder.jarOf(url).set('mcp_ledger_session', heldCookie);
    holder.proofs.set(url, heldProof);
    t.equal(await whoIs(holder), 401);
    t.equal((await holder.api(url, 'POST', '/tokens', { name: 't' })).status, 401);
    const page = await holder.submit(await own.open(client.authorizeUrl()), { decision: 'allow' });
    t.match(page.url, `${url}/sign-in?next=`);
    t.notOk(page.text.includes(proof));
  }
  t.equal((await own.send(`${url}/api/v1/teams?sessionProof=${proof}`)).status, 200);
  t.equal((await client.signIn(own)).status, 200);
});

t.test('a session ends by signing out, by time, by suspension or by an admin', async (t) => {
  const person = await addPerson(ledger);
  const age = (column, by) => (_, digest) =>
    sql`update sessions set ${sql(column)} = now() - ${by}::interval where digest = ${digest}`;
  const endings = {
    'signing out': (browser) => browser.api(url, 'POST', '/sign-out'),
    idleness: age('used_at', '12 hours 1 second'),
    age: age('began_at', '7 days 1 second'),
    'signing out everywhere': () => person.api('DELETE', '/me/sessions'),
    'an admin': () => ledger.api('DELETE', `/people/${person.id}/sessions`),
    suspension: () => ledger.api('POST', `/people/${person.id}/suspend`),
  };
  for (const [name, end] of Object.entries(endings)) {
    const browser = await signedInBrowser(ledger, person.id);
    const secret = browser.jarOf(url).get('mcp_ledger_session');
    t.equal(await whoIs(browser), person.id);
    await end(browser, createHash('sha256').update(secret).digest('hex'));
    browser.jarOf(url).set('mcp_ledger_session', secret);
    t.equal(await whoIs(browser), 401, name);
  }
});

t.test('the CLI makes links through the API, and on the host with no token', async (t) => {
  const person = await addPerson(ledger);
  const env = { ...ledger.settings, APP_URL: url };
  const onHost = (args) => runCli(args, { env });
  const email = person.email.toUpperCase();
  for (const [run, args, expected] of [
    [cliOf(person), 'sign-in-link', person.id],
    [cliOf(ledger), `sign-in-link ${email}`, person.id],
    [onHost, 'sign-in-link --host', ledger.admin],
    [onHost, `sign-in-link --host ${email}`, person.id],
  ]) {
    const link = (await run(args)).stdout.trim();
    t.equal(await whoIs(await browserWith(link)), expected, args);
    t.match(await refusalOf(link), 'already used');
  }
  t.equal((await cliOf(ledger)('sign-in-link nobody@example.com')).code, 4);
  t.equal((await cliOf(person)(`sign-in-link ${ledger.admin}`)).code, 3);
  t.equal((await onHost('sign-in-link --host editor')).code, 2);
  const forNobody = await onHost('sign-in-link --host nobody@example.com');
  t.match(await refusalOf(forNobody.stdout), 'does not exist');
  const elsewhere = await runCli('sign-in-link --host', { env: { DATA_DIR: t.testdir() } });
  t.match(elsewhere, { code: 1, stderr: /There is no installation in/ });
});

const inBrowser = { skip: !hasBrowser && 'no Chromium on PATH or in TEST_BROWSER' };

t.test('in Chromium, a link signs in and consent reaches the client', inBrowser, async (t) => {
  const person = await addPerson(ledger, { role: 'member' });
  await ledger.api('POST', '/gateways', { slug: 'desk', name: 'Desk', team: TEAM, servers: [] });
  let cookie;
  const site = await startFixture(t, {
    intercept(request, response) {
      ({ cookie } = request.headers);
      return response.end('Done');
    },
  });
  const redirect_uri = `${site.origin}/callback`;
  const client = await registeredClient(url, 'desk', { redirect_uris: [redirect_uri] });
  const chromium = await startBrowser(t, ledger);
  const options = { as: null, origins: [site.origin], viewport: { width: 400, height: 800 } };
  const page = await chromium.open(t, client.authorizeUrl({ redirect_uri }), options);
  async function look(text) {
    await page.getByText(text).waitFor();
    t.strictSame(await violations(page), [], text);
    t.ok(await page.evaluate('document.documentElement.scrollWidth <= 400'));
  }
  await look('Paste your one-time');
  await page.goto('/sign-in/link#mll_cut-short', { waitUntil: 'commit' });
  await look('Ask a platform admin');
  await page.goto(await linkFor(person), { waitUntil: 'commit' });
  await look('This link signs you in');
  t.notMatch(page.url(), 'mll_');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await look('Allow this client');
  await page.getByRole('button', { name: 'Allow' }).click();
  await page.getByText('Done').waitFor();
  t.equal((await client.exchange(new URL(page.url()).searchParams.get('code'))).status, 200);
  t.match(cookie, 'mcp_ledger_session=', "the client's callback is sent the cookie");
  t.equal((await fetch(`${url}/api/v1/me`, { headers: { cookie } })).status, 401);

  await page.goto(client.authorizeUrl({ redirect_uri }));
  await page.evaluate('localStorage.clear()');
  await page.goto('/catalog', { waitUntil: 'commit' });
  await look('This browser has signed in before');

  await page.goto(client.authorizeUrl({ redirect_uri }));
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByText('Paste your one-time').waitFor();
});
