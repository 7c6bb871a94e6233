import t from 'tap';
import { issueCredential } from '../../../application/access/credentials.js';
import { systemCommand } from '../../../application/command.js';
import { credentialDigest } from '../../../domain/access/credential.js';
import { DAY_MS } from '../../../domain/time.js';
import { cursorOf } from '../../../interfaces/api/paging.js';
import { signedInBrowser } from '../../support/browser.js';
import { registeredClient } from '../../support/client-sign-in.js';
import { eventually } from '../../support/eventually.js';
import { startLedger, TEAM } from '../../support/ledger.js';
import { addPerson } from '../../support/people.js';
import { dumpReadModels, projected, refillReadModels } from '../../support/read-models.js';

const ledger = await startLedger(t);
const accessNow = () => ledger.core.services.snapshot.current().access;
const isHeld = (secret) => accessNow().credentials.has(credentialDigest(secret));
const statuses = async (path) =>
  (await ledger.list(path)).map((key) => `${key.name} ${key.status}`);
const names = async (path) => (await ledger.list(path)).map(({ name }) => name);

function keyFor(name, expiresInDays) {
  const wanted = { kind: 'key', holder: { type: 'user', id: ledger.admin }, name, expiresInDays };
  return issueCredential(ledger.core.services, systemCommand(), wanted);
}

await t.test('credentials that have ended leave the snapshot, and are still listed', async (t) => {
  const kept = await keyFor('kept', 1);
  const revoked = await keyFor('revoked', 1);
  const expired = await keyFor('expired', 500 / DAY_MS);
  await ledger.api('DELETE', `/keys/${revoked.issued.id}`);
  const person = await addPerson(ledger);
  await ledger.api('DELETE', `/people/${person.id}`);
  const accounts = `/teams/${TEAM}/service-accounts`;
  const { id } = await ledger.api('POST', accounts, { name: 'Nightly' });
  await ledger.api('POST', `${accounts}/${id}/keys`, { name: 'of the account' });
  await ledger.api('DELETE', `${accounts}/${id}`);
  await eventually('the expired key has left', () => !isHeld(expired.secret));

  for (const when of ['while running', 'after a start']) {
    t.same([isHeld(kept.secret), accessNow().credentials.size], [true, 2], when);
    t.same(await statuses('/keys?limit=1'), ['kept active', 'revoked revoked', 'expired expired']);
    if (when === 'while running') await ledger.restart();
  }
  t.equal((await names(`/keys?cursor=${cursorOf('2\0')}`)).length, 3, 'any text is a cursor');
});

await t.test('a key outlives a clock that was wrongly ahead', async (t) => {
  const { secret } = await keyFor('for a day', 1);
  const { snapshot } = ledger.core.services;
  const { now } = Date;
  Date.now = () => now() + 2 * DAY_MS;
  await snapshot.sync().finally(() => (Date.now = now));
  t.notOk(isHeld(secret));
  await snapshot.sync();
  t.ok(isHeld(secret));
});

await t.test('another client is still refused the revoking of an ended grant', async (t) => {
  await ledger.api('POST', '/gateways', { slug: 'main', name: 'Main', team: TEAM, servers: [] });
  const own = await registeredClient(ledger.url, 'main');
  const other = await registeredClient(ledger.url, 'main');
  const { refresh_token: token } = await own.signIn(await signedInBrowser(ledger));
  t.equal((await own.post('/oauth/revoke', { token })).status, 200);
  t.notOk(isHeld(token.split('.')[0]));
  t.match(await other.post('/oauth/revoke', { token }), { error: 'invalid_grant' });
  t.same(await statuses('/client-grants'), ['Test agent revoked']);
});

await t.test('lists follow names, roles and grants, in pages and after a rebuild', async (t) => {
  const ann = await addPerson(ledger, { name: 'Ann', role: 'editor' });
  const bob = await addPerson(ledger, { name: 'bob', role: 'member' });
  const cy = await addPerson(ledger, { name: 'Cy', role: 'owner', platformRole: 'auditor' });
  await ledger.api('POST', '/teams', { slug: 'other', name: 'Other' });
  const gateway = (slug, more) =>
    ledger.api('POST', '/gateways', { slug, name: slug, servers: [], ...more });
  await gateway('both', { grants: [{ team: TEAM }, { person: ann.id }] });
  await gateway('hidden', { team: 'other' });
  await gateway('personal', { grants: [{ person: ann.id }] });
  await ledger.api('PATCH', `/people/${ann.id}`, { name: 'Zoe' });
  await ledger.api('DELETE', `/teams/${TEAM}/members/${bob.id}`);
  await ledger.api('POST', `/people/${cy.id}/suspend`);
  const path = `/teams/${TEAM}/members/${cy.id}?members=false`;
  const changed = await ledger.api('PUT', path, { role: 'admin' });
  t.same([changed.memberCount, changed.members], [3, []]);

  await projected(ledger.core);
  const live = await dumpReadModels(ledger.core.sql);
  for (const when of ['live', 'rebuilt']) {
    const members = await ledger.list(`/teams/${TEAM}/members?limit=1`);
    t.same(
      members.map(({ name, role, status }) => `${name} ${role} ${status}`),
      ['Cy admin suspended', 'First admin owner active', 'Zoe editor active'],
      when,
    );
    t.same((await ledger.api('GET', `/teams/${TEAM}`)).members, members);
    t.same(await names('/people?limit=1'), ['bob', 'Cy', 'First admin', 'Zoe']);
    t.same(await bob.list('/teams'), []);
    const gateways = await ann.list('/gateways?limit=1');
    t.same(
      gateways.map(({ slug }) => slug),
      ['both', 'main', 'personal'],
    );
    if (when === 'live') await refillReadModels(ledger.core);
  }
  t.strictSame(await dumpReadModels(ledger.core.sql), live);
});

await t.test('keys are listed as they are while the read model is halted', async (t) => {
  const person = await addPerson(ledger);
  const { id } = await person.api('POST', '/keys', { name: 'old' });
  await ledger.core
    .sql`alter table access_credentials add constraint halted check (false) not valid`;
  await person.api('DELETE', `/keys/${id}`);
  await person.api('POST', '/keys', { name: 'new' });
  t.same(await statuses(`/people/${person.id}/keys`), ['old revoked', 'new active']);
});
