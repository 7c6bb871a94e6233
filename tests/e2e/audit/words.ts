import { parse } from 'csv-parse/sync';
import { startFixture, tool } from '../../support/fixture-server.js';
import { addPerson } from '../../support/people.js';

const TEAM = 'worded';

export async function wordTests(t, { ledger, audit }) {
  const inviter = await addPerson(ledger, { name: 'Inviter' });
  const reviewer = await addPerson(ledger, { name: 'Reviewer', platformRole: 'admin' });
  await reviewer.api('POST', '/teams', { slug: TEAM, name: 'Worded', owner: inviter.id });
  const editor = await addPerson(ledger, { name: 'Reader', role: 'editor', team: TEAM });
  const said = async (action, reader = ledger) =>
    (await reader.list(`/audit?team=${TEAM}&action=${action}`)).map(({ summary }) => summary);

  await t.test('an approval names its tools, also once the server is deleted', async (t) => {
    const fixture = await startFixture(t, { tools: [tool('cut'), tool('fold')] });
    await inviter.register('paper', fixture, {}, TEAM);
    const { digest } = await inviter.api('POST', '/servers/paper/publish');
    await reviewer.api('POST', '/servers/paper/approve', { digest });
    fixture.tools = [tool('cut', { description: 'Cuts twice.' }), tool('glue')];
    await inviter.refresh('paper');
    await reviewer.approvePending('paper');
    await inviter.api('DELETE', '/servers/paper');
    t.same(await said('server.approve'), [
      'Reviewer approved the server paper with the tools cut and fold',
    ]);
    t.same(await said('capability.approve'), [
      'Reviewer approved the tools cut and glue of the server paper',
    ]);
  });

  await t.test('an invitation says who was invited, and who let them in', async (t) => {
    const guest = await addPerson(ledger, { name: 'Guest' });
    const { email } = guest;
    const { id } = await inviter.api('POST', `/teams/${TEAM}/invitations`, {
      email,
      role: 'admin',
    });
    const invited = (whom) => `Inviter invited ${whom} to the team worded as admin`;
    t.same(await said('invitation.*'), [invited(email)]);
    t.same(await said('invitation.*', editor), [invited('somebody by email')]);

    await guest.api('POST', `/invitations/${id}/accept`);
    await guest.api('PUT', `/teams/${TEAM}/members/${guest.id}`, { role: 'member' });
    t.same(await said('invitation.*', editor), [
      invited('Guest'),
      'Guest accepted Inviter’s invitation to the team worded as admin',
    ]);
    t.same((await said('member.set')).slice(-2), [
      'Guest became admin of the team worded by Inviter’s invitation',
      'Guest changed their role in the team worded from admin to member',
    ]);
  });

  await t.test('namesakes are told apart, by an address only if it may be read', async (t) => {
    const sam = (name) => addPerson(ledger, { name, role: 'member', team: TEAM });
    const [stays, leaves] = [await sam('Sam Sample'), await sam('sam sample')];
    await leaves.api('POST', `/teams/${TEAM}/leave`);
    const labels = async (reader) =>
      (await reader.list(`/audit?team=${TEAM}&action=member.set`))
        .slice(-2)
        .map(({ targetLabel }) => targetLabel);
    const first = `Sam Sample (${stays.email})`;
    t.same(await labels(ledger), [first, `sam sample (${leaves.email})`]);
    t.same(await labels(editor), [first, `sam sample (${leaves.id.slice(0, 8)})`]);
  });

  await t.test('a key names its service account, also once that is deleted', async (t) => {
    const accounts = `/teams/${TEAM}/service-accounts`;
    const { id } = await inviter.api('POST', accounts, { name: 'Nightly' });
    await inviter.api('POST', `${accounts}/${id}/keys`, { name: 'Runner' });
    await inviter.api('DELETE', `${accounts}/${id}`);
    const key = 'the gateway key “Runner” of the service account Nightly';
    t.same(await said('key.*'), [`Inviter created ${key}`, `Inviter revoked ${key}`]);
  });

  await t.test('a change of a gateway says what it serves, and to whom', async (t) => {
    const made = { slug: 'worded', name: 'Worded', grants: [{ team: TEAM }] };
    await reviewer.api('POST', '/gateways', { ...made, servers: [{ slug: 'calc' }] });
    await reviewer.api('PATCH', '/gateways/worded', {
      servers: [{ slug: 'calc', capabilities: ['add'] }],
      grants: [{ person: editor.id }],
    });
    t.equal(
      (await ledger.list('/audit?action=gateway.update')).at(-1).summary,
      'Reviewer changed the gateway worded: added the tool add of calc; removed all of the ' +
        'server calc; granted it to Reader; took it from the team worded',
    );
  });

  await t.test('the list, one entry, the CLI and the CSV have the same words', async (t) => {
    const entries = await ledger.list(`/audit?team=${TEAM}`);
    const csv = (await audit('export', '--format', 'csv', '--team', TEAM)).stdout;
    const [header, ...rows] = parse(csv, { bom: true });
    t.same(header.slice(-4), ['after', 'summary', 'actor_label', 'target_label']);
    t.same(
      rows.map((row) => row.slice(-3)),
      entries.map(({ summary, actorLabel, targetLabel }) => [summary, actorLabel, targetLabel]),
    );
    const { stdout } = await audit('list', '--team', TEAM);
    for (const entry of entries) {
      t.ok(stdout.includes(entry.summary), entry.summary);
      t.same(await ledger.api('GET', `/audit/entries/${entry.index}`), entry);
    }
  });
}
