import { hash, randomUUID } from 'node:crypto';
import { TEAM } from '../../support/ledger.js';
import { startFixture } from '../../support/fixture-server.js';
import { addPerson, outcome } from '../../support/people.js';

const indexes = (entries) => entries.map(({ index }) => index);

export async function entryTests(t, { ledger, calc, file, audit, verify }) {
  await t.test('entries are numbered without gaps, and page in both orders', async (t) => {
    const entries = await ledger.list('/audit?limit=3');
    t.same(indexes(entries), [...entries.keys()]);
    t.same(await ledger.list('/audit?limit=2&order=newest'), entries.toReversed());
    t.match(await ledger.list('/audit?server=calc&action=server.*'), [
      { action: 'server.register', actor: ledger.admin, actorName: String, team: TEAM },
      { action: 'server.refresh' },
      { action: 'server.publish' },
      { action: 'server.approve', before: { status: 'pending' } },
    ]);
  });

  await t.test('an entry has the actor, target, before, after and request id', async (t) => {
    const editor = await addPerson(ledger, { role: 'editor', name: 'Editor\u202e' });
    const { headers, body } = await editor.request('PATCH', '/servers/calc', { name: 'Sums' });
    const requestId = headers.get('x-request-id');
    const [entry, ...others] = await ledger.list(`/audit?requestId=${requestId}`);
    t.has(entry, {
      actor: editor.id,
      action: 'server.update',
      target: { type: 'server', id: body.server.id, slug: 'calc' },
      before: { name: 'calc' },
      after: { name: 'Sums' },
    });
    t.same(others, []);
    const { stdout } = await audit('list', '--limit', 1);
    t.match(stdout, /Editor⟨U\+202E⟩ +server\.update +server calc +tools /);
    t.match(stdout, / Editor⟨U\+202E⟩ changed the server calc: name to “Sums”\n$/);
  });

  await t.test('each filter keeps exactly the entries that match it', async (t) => {
    const all = await ledger.list('/audit');
    const { at, target } = all.find(({ action }) => action === 'server.publish');
    for (const [query, matches] of Object.entries({
      [`team=${TEAM}`]: (entry) => entry.team === TEAM,
      'server=calc': (entry) => entry.server === 'calc',
      [`actor=${ledger.admin}`]: (entry) => entry.actor === ledger.admin,
      'action=server.refresh': (entry) => entry.action === 'server.refresh',
      'except=server.*': (entry) => !entry.action.startsWith('server.'),
      [`target=${target.id}`]: (entry) => entry.target.id === target.id,
      [`from=${at}`]: (entry) => entry.at >= at,
      [`to=${at}`]: (entry) => entry.at < at,
    })) {
      const found = await ledger.list(`/audit?limit=4&${query}`);
      t.same(indexes(found), indexes(all.filter(matches)), query);
      t.ok(found.length > 0 && found.length < all.length, query);
    }
    for (const query of ['action=%25', 'from=yesterday', 'actor=%00', 'cursor=x', 'tema=a']) {
      t.equal(await outcome(ledger, 'GET', `/audit?${query}`), '400 invalid_input', query);
    }
  });

  await t.test("an editor reads their teams' entries, and a member none", async (t) => {
    await ledger.api('POST', '/teams', { slug: 'others', name: 'Others' });
    const editor = await addPerson(ledger, { role: 'editor' });
    await ledger.api('PUT', `/teams/others/members/${editor.id}`, { role: 'member' });
    const member = await addPerson(ledger, { role: 'member' });
    t.same(await editor.list('/audit'), await ledger.list(`/audit?team=${TEAM}`));
    t.same(await member.list('/audit'), []);
  });

  await t.test('no entry holds a secret, a name or an address', async (t) => {
    const [value, hookPath, invited] = [randomUUID(), randomUUID(), `${randomUUID()}@example.com`];
    const person = await addPerson(ledger, { role: 'admin', name: `Person ${randomUUID()}` });
    const echoing = await startFixture(t, {
      intercept: (request) => request.fail(-32000, `Refused ${request.headers['x-api-key']}`),
    });
    const auth = (secret) => ({ auth: { mode: 'header', name: 'X-Api-Key', value: secret } });
    await person.register('secretive', echoing, auth(`first-${value}`));
    await person.api('PATCH', '/servers/secretive', auth(`second-${value}`));
    await person.api('DELETE', '/servers/secretive');
    await person.api('POST', `/teams/${TEAM}/invitations`, { email: invited, role: 'member' });
    const { key } = await person.api('POST', '/keys', { name: 'Laptop' });
    const { code } = await ledger.api('POST', `/people/${person.id}/enrolment-code`);
    const hook = await ledger.api('POST', '/webhooks', {
      name: 'Chat',
      url: `${calc.origin}/${hookPath}`,
      enabled: false,
    });
    await ledger.api('DELETE', `/webhooks/${hook.id}`);

    const credentials = [ledger.token, person.token, key, code];
    const hidden = [value, hookPath, hook.secret, invited, person.name, person.email];
    hidden.push(...credentials, ...credentials.map((secret) => hash('sha256', secret)));
    const log = await ledger.api('GET', '/audit/export');
    t.match(log, 'RefreshFailed');
    t.same(
      hidden.filter((text) => log.includes(text)),
      [],
    );
  });

  await t.test('erasing a person takes their name and leaves the log verifiable', async (t) => {
    const person = await addPerson(ledger, { role: 'editor', name: 'Leaver' });
    await person.refresh('calc');
    const theirs = () => ledger.list(`/audit?actor=${person.id}&server=calc`);
    const [named] = await theirs();
    await audit('checkpoint', '-o', file('before-erasure'));
    await ledger.api('DELETE', `/people/${person.id}`);

    t.equal(named.actorName, 'Leaver');
    const actorLabel = `Erased person (${person.id.slice(0, 8)})`;
    const summary = named.summary.replace('Leaver', actorLabel);
    t.strictSame(await theirs(), [{ ...named, actorName: 'Erased person', actorLabel, summary }]);
    for (const format of ['csv', 'ocsf']) {
      t.notMatch((await audit('export', '--format', format)).stdout, 'Leaver');
    }
    await audit('export', '-o', file('erased.ndjson'));
    t.has(await verify(file('erased.ndjson'), '--checkpoint', file('before-erasure')), { code: 0 });
  });
}
