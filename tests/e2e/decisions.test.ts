// What is kept of a review between requests, and what a rejection holds against.
import t from 'tap';
import { cliOf } from '../support/cli.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { addPerson, outcome } from '../support/people.js';
import { rebuildsFinished } from '../support/read-models.js';

const ledger = await startLedger(t);
const { api, list } = ledger;
const colleague = await addPerson(ledger, { name: 'Colleague', platformRole: 'admin' });

const served = async (slug) => (await list(`/catalog?server=${slug}`)).map(({ name }) => name);

/**
 * Publishes tools a and b, and then gives each an edit of its own and one that they share. The
 * `others` take one decision between them, which leaves room for the shared edit to be a group.
 */
async function changed(t, slug, others = ['y', 'z']) {
  const fixture = await startFixture(t, { tools: ['a', 'b', ...others].map((name) => tool(name)) });
  await ledger.publish(slug, fixture);
  fixture.tools = ['a', 'b'].map((name) => tool(name, { title: 'New', description: name }));
  fixture.tools.push(...others.map((name) => tool(name, { title: 'Other' })));
  await ledger.refresh(slug);
  const at = `/servers/${slug}`;
  const { revision, items } = await api('GET', `${at}/changes/groups`);
  const ids = Object.fromEntries(
    items.map(({ id, capabilities }) => [capabilities.map(({ name }) => name).join(''), id]),
  );
  const [a, b] = (await list(`${at}/changes`)).map(({ kind, name, fingerprint }) => ({
    kind,
    name,
    fingerprint,
  }));
  return {
    at,
    ids,
    revision,
    a,
    b,
    accept: (by, group, rest = {}) =>
      by.request('POST', `${at}/changes/accept`, { revision, groups: [ids[group]], ...rest }),
    accepted: async () => Object.keys((await api('GET', `${at}/changes/progress`)).accepted),
  };
}

t.test('an acceptance outlasts a restart and a rebuild, and the CLI undoes it', async (t) => {
  const { ids, revision, accepted } = await changed(t, 'kept');
  const accept = (by, group) => cliOf(by)(`accept kept --revision ${revision} --group ${group}`);
  t.match(await accept(colleague, ids.ab), { code: 0, stdout: 'a has other edits to go' });
  await ledger.restart();
  await api('POST', '/projections/rebuild', {});
  await rebuildsFinished(ledger);
  t.same(await accepted(), [ids.ab]);
  t.match((await cliOf(ledger)('changes kept')).stdout, /accepted by Colleague/i);

  await accept(ledger, ids.a);
  t.match(await cliOf(ledger)('unaccept kept --all'), { code: 0, stdout: /open again +tool b/ });
  await accept(ledger, ids.b);
  t.same(await served('kept'), ['a']);
  const undoing = { revision, groups: [ids.a] };
  t.equal(await outcome(ledger, 'POST', '/servers/kept/changes/undo', undoing), '409 not_pending');
  t.match(await list('/audit?server=kept&action=capability.undo_accept'), [
    { actor: ledger.admin, summary: /undid the acceptance of edits to the tool b/ },
  ]);
});

t.test('groups never outnumber the changes, and each approves what it shows', async (t) => {
  const { at, ids, accept } = await changed(t, 'few', []);
  t.same(Object.keys(ids), ['a', 'b']);
  t.match(await list(`${at}/changes/groups`), [{ edits: { length: 2 } }, { edits: { length: 2 } }]);
  await accept(ledger, 'a');
  t.same(await served('few'), ['a']);

  const roomy = await changed(t, 'roomy');
  for (const group of ['ab', 'yz']) await roomy.accept(ledger, group);
  const accepted = async (query) =>
    (await list(`${roomy.at}/changes/groups${query}`)).map((group) => 'accepted' in group);
  t.same(await accepted(''), [false, false]);
  t.same(await accepted('?accepted=true'), [true, false, false]);
});

t.test('an acceptance counts only while its giver may approve', async (t) => {
  const { accept, accepted } = await changed(t, 'lapsing');
  const leaver = await addPerson(ledger, { platformRole: 'admin' });
  await accept(leaver, 'ab');
  await api('POST', `/people/${leaver.id}/suspend`);
  t.same(await accepted(), []);
  t.match((await accept(ledger, 'a')).body, { approved: { length: 0 } });
});

t.test('only an override that names the standing rejection approves', async (t) => {
  const { at, a, b, accept } = await changed(t, 'refused');
  const reject = (note) => colleague.api('POST', `${at}/rejections`, { ...a, note });
  const rejectionOfA = async () => (await list(`${at}/changes?name=a`))[0].rejection.id;
  await reject('First.');
  const first = await rejectionOfA();
  t.match((await ledger.request('POST', `${at}/approvals`, { capabilities: [a, b] })).body, {
    code: 'change_rejected',
    rejected: [{ name: 'a', rejection: { id: first, note: 'First.', by: colleague.id } }],
  });
  t.match((await accept(ledger, 'ab')).body, { code: 'change_rejected' });
  t.match((await accept(ledger, 'ab', { seenRejections: [first] })).body.waiting, [
    { name: 'a', reason: 'rejected' },
    { name: 'b', reason: 'other_edits' },
  ]);

  await reject('Second.');
  const override = (...capabilities) =>
    outcome(ledger, 'POST', `${at}/overrides`, { capabilities });
  const named = { ...a, rejection: await rejectionOfA() };
  t.equal(await override({ ...a, rejection: first }), '409 change_rejected');
  t.equal(await override(named, { ...b, rejection: first }), '409 not_rejected');
  t.same(await served('refused'), []);
  t.equal(await override(named), '200');
  t.same(await served('refused'), ['a']);
});

t.test('a rejected change stays pending, but is in no inbox and no approval', async (t) => {
  const { at, a } = await changed(t, 'whole', []);
  await api('POST', `${at}/rejections`, { ...a, note: 'No.' });
  await api('POST', `${at}/withdraw`);
  const { digest } = await api('POST', `${at}/publish`);
  const { stdout } = await cliOf(ledger)(`approve whole --digest ${digest}`);
  t.match(stdout, '1 definition approved, leaving out 1 rejected change');
  t.same(await served('whole'), ['b']);
  t.match(await api('GET', at), { pendingChanges: 1, undecidedChanges: 0, rejectedChanges: 1 });
  t.notMatch((await cliOf(ledger)('queue')).stdout, 'whole');
  t.match((await cliOf(ledger)('queue --state rejected')).stdout, /whole .*1 change/);
});

t.test('beside the first release, nothing is written that it would misread', async (t) => {
  const { at, a, accept, accepted } = await changed(t, 'upgrading');
  t.capture(ledger.core.services, 'isBesideFirstRelease', async () => true);
  t.match((await accept(ledger, 'ab')).body, { remembered: false });
  t.same(await accepted(), []);
  await api('POST', `${at}/rejections`, { ...a, note: 'No.' });
  await api('POST', `${at}/withdraw`);
  const { digest } = await api('POST', `${at}/publish`);
  t.equal(await outcome(ledger, 'POST', `${at}/approve`, { digest }), '409 upgrade_under_way');
});
