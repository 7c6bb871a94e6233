import { createParser } from 'eventsource-parser';
import t from 'tap';
import { PROOF, UNATTENDED_HEADER } from '../../domain/sign-in/session.js';
import { SUBJECT_HEADER, subjectRouteOf } from '../../domain/subject.js';
import { signedInBrowser } from '../support/browser.js';
import { cliOf } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger, startReplica, TEAM } from '../support/ledger.js';
import { addPerson } from '../support/people.js';

const ledger = await startLedger(undefined);
const other = ledger.settings.DATABASE_URL ? await startReplica(ledger.settings) : undefined;
const { url } = other ?? ledger;
t.teardown(async () => {
  await other?.close();
  await ledger.remove();
});
const fixture = await startFixture(t, { tools: [tool('search')] });

const bearing = ({ token }) => ({ authorization: `Bearer ${token}` });

/** Opens a stream, on the other replica if there is one. `onUpdate` is called as each arrives. */
async function listen(t, headers, { at = url, onUpdate = () => {} } = {}) {
  const stop = new AbortController();
  t.teardown(() => stop.abort());
  const { status, body } = await fetch(`${at}/api/v1/updates`, { headers, signal: stop.signal });
  const heard = [];
  const parser = createParser({
    onEvent({ event, data }) {
      for (const update of event === 'updates' ? JSON.parse(data) : []) {
        heard.push(Object.values(update).join(' '));
        onUpdate();
      }
    },
  });
  const text = body.pipeThrough(new TextDecoderStream());
  const stream = { status, heard, hasEnded: false };
  text.pipeTo(new WritableStream({ write: (chunk) => parser.feed(chunk) })).then(
    () => (stream.hasEnded = true),
    () => undefined,
  );
  return Object.assign(stream, {
    hears: (update) => eventually(update, () => heard.includes(update)),
    ends: () => eventually('the end of the stream', () => stream.hasEnded),
  });
}

t.test('a change is announced once reads show it, to those who may read it', async (t) => {
  await ledger.api('POST', '/teams', { slug: 'others', name: 'Others' });
  const member = await addPerson(ledger, { role: 'member' });
  const outsider = await addPerson(ledger, { role: 'owner', team: 'others' });
  await ledger.register('secret', fixture);
  const names = [];
  const readName = () =>
    fetch(`${url}/api/v1/servers/secret`, { headers: bearing(member) }).then((it) => it.json());
  const inside = await listen(t, bearing(member), { onUpdate: () => void names.push(readName()) });
  const outside = await listen(t, bearing(outsider));
  const admin = await listen(t, bearing(ledger));
  await ledger.api('POST', '/servers/secret/checks');
  await inside.hears('checks secret');
  for (const { heard } of [inside, outside]) heard.length = 0;
  names.length = 0;

  await ledger.api('PATCH', '/servers/secret', { name: 'Renamed' });
  await inside.hears('anything secret');
  t.match(await names[0], { name: 'Renamed' });

  const gateway = await ledger.gateway('private', { team: TEAM, servers: [{ slug: 'secret' }] });
  await fetch(gateway.url, {
    method: 'POST',
    headers: { ...bearing({ token: gateway.key }), 'content-type': 'application/json' },
    body: '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"secret__search"}}',
  });
  await admin.hears('calls');
  await inside.hears('troubles secret');
  t.notOk(inside.heard.includes('calls'), 'a member may not read calls');

  await ledger.publish('open', fixture);
  await outside.hears('anything open');
  t.strictSame(new Set(outside.heard), new Set(['anything open']));

  outside.heard.length = 0;
  const invitation = { email: outsider.email, role: 'member' };
  await ledger.api('POST', `/teams/${TEAM}/invitations`, invitation);
  await outside.hears('anything');
});

t.test('a person has a bounded number of streams, which end with their token', async (t) => {
  const person = await addPerson(ledger);
  const streams = await Promise.all(Array.from({ length: 21 }, () => listen(t, bearing(person))));
  const open = streams.filter(({ status }) => status === 200);
  t.strictSame([open.length, streams.filter(({ status }) => status === 429).length], [20, 1]);
  const [{ id }] = await person.list('/tokens');
  await person.api('DELETE', `/tokens/${id}`);
  await Promise.all(open.map((stream) => stream.ends()));
});

t.test('neither a stream nor what it causes to be read keeps a session alive', async (t) => {
  const brief = await startLedger(t, { SESSION_IDLE_TIMEOUT: '1m' });
  const browser = await signedInBrowser(brief);
  const session = {
    cookie: browser.cookieFor(brief.url),
    [PROOF.header]: browser.proofs.get(brief.url),
  };
  const headers = { ...session, [UNATTENDED_HEADER]: 'true' };
  const { sql } = brief.core;
  const usedAt = async () => +(await sql`select used_at from sessions`)[0].used_at;
  await sql`update sessions set used_at = now() - interval '30 seconds'`;
  const before = await usedAt();
  const stream = await listen(t, headers, { at: brief.url });
  await brief.api('POST', '/keys', { name: 'Mine' });
  await stream.hears('anything');
  t.equal((await fetch(`${brief.url}/api/v1/me`, { headers })).status, 200);
  t.equal(await usedAt(), before);
  await fetch(`${brief.url}/api/v1/me`, { headers: session });
  t.ok((await usedAt()) > before);

  const lasting = await listen(t, bearing(brief), { at: brief.url });
  await sql`update sessions set used_at = now() - interval '59 seconds'`;
  await brief.api('POST', '/keys', { name: 'Another' });
  await stream.ends();
  t.notOk(lasting.hasEnded);
  await brief.restart();
  t.ok(await lasting.ends(), 'a shutdown ends a stream, and does not cut it off');
});

t.test('no route of a server or gateway takes the next holder of a slug for it', async (t) => {
  const make = async () => ({
    servers: (await ledger.register('reused', fixture)).server.id,
    gateways: (await ledger.api('POST', '/gateways', { slug: 'reused', name: 'R', servers: [] }))
      .id,
  });
  async function replace() {
    await ledger.api('DELETE', '/servers/reused');
    await ledger.api('DELETE', '/gateways/reused');
    return make();
  }
  const old = await make();
  const now = await replace();
  const { paths } = await ledger.api('GET', '/openapi.json');
  const routes = Object.keys(paths).filter(subjectRouteOf);
  t.ok(routes.length > 15);
  for (const route of routes) {
    const headers = { [SUBJECT_HEADER]: old[route.split('/')[1]] };
    const path = route.replaceAll(/\{\w+\}/g, 'reused');
    for (const method of Object.keys(paths[route])) {
      const { status, body } = await ledger.request(method.toUpperCase(), path, undefined, headers);
      t.equal(`${status} ${body?.code}`, '404 slug_reused', `${method} ${route}`);
    }
  }
  const meant = { [SUBJECT_HEADER]: now.servers };
  t.equal((await ledger.request('GET', '/servers/reused', undefined, meant)).status, 200);

  for (const kind of ['servers', 'gateways']) {
    const stdin = () => replace().then(() => 'y\n');
    const { stderr } = await cliOf(ledger)(`${kind} delete reused`, { tty: true, stdin });
    t.match(stderr, 'now names another');
    t.equal((await ledger.request('GET', `/${kind}/reused`)).status, 200);
  }
});
