import t from 'tap';
import { cliOf } from '../../support/cli.js';
import { eventually } from '../../support/eventually.js';
import { tool } from '../../support/fixture-server.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { startLedger, startReplica, TEAM } from '../../support/ledger.js';
import { addPerson, outcome } from '../../support/people.js';
import { deployedServer, saying } from '../../support/releases.js';

const ledger = await startLedger(t);
const teamAdmin = await addPerson(ledger, { role: 'admin' });
const cli = cliOf(ledger);
const TOOL_A = { capability: { kind: 'tool', name: 'a' }, note: 'It deletes too much.' };

t.test('a block shows its impact first, and then wherever the tool is missed', async (t) => {
  const { slug, path, gateway, own, served } = await deployedServer(t, ledger);
  await gateway.call(`${slug}__a`);
  await eventually(
    'the call is recorded',
    async () => (await ledger.api('GET', `${path}/block-impact?name=a`)).calls === 1,
  );
  t.match(await cli(`blocks add ${slug} a --note x --dry-run`), {
    code: 0,
    stdout: /1 listed capability on 2 gateways[^]*1 call/,
  });
  t.match(await cli(`blocks add ${slug} typo --note x`), { code: 4 });
  t.equal(await served(), 'ab');

  const { json: block, stderr } = await cli(`blocks add ${slug} a --note Dangerous --json`);
  t.match(stderr, /on 2 gateways/);
  t.same([await served(), await served(own)], ['b', 'b']);
  t.match(await cli(`catalog --server ${slug}`), { stderr: /Blocked since .* tool a/ });
  t.match(await cli(`gateways show ${slug}`), { stdout: /Blocked by a platform admin/ });
  t.match(await cli(`history ${slug}`), { stdout: /Blocked tool a \(Dangerous\)/ });
  t.match(await cli(`servers capabilities ${slug}`), { stdout: /a +approved, blocked/ });
  const at = new Date().toISOString();
  t.match(await cli(`blocks lift ${slug} ${block.id.slice(0, 8)}`), { code: 0 });
  t.equal(await served(), 'ab');
  t.match((await cli(`audit served ${slug} --at ${at} --json`)).json, {
    items: [{ name: 'b' }],
    blocks: [{ capability: { name: 'a' } }],
  });
  t.match((await cli(`audit served ${slug} --json`)).json, {
    items: { length: 2 },
    blocks: { length: 0 },
  });
});

t.test(
  'a block cuts the calls under way that it stops, on every replica, and no others',
  async (t) => {
    const { slug, path, fixture, own } = await deployedServer(t, ledger);
    const other = ledger.settings.DATABASE_URL ? await startReplica(ledger.settings) : undefined;
    t.teardown(() => other?.close());
    const client = gatewayClient(own.url.replace(ledger.url, (other ?? ledger).url), own.key);
    fixture.intercept = ({ method }) => method === 'tools/call';
    const [cut, spared] = [client.call(`${slug}__a`), client.call(`${slug}__b`)];
    await eventually('both arrive', () => fixture.received('tools/call').length === 2);
    await teamAdmin.api('POST', `${path}/blocks`, TOOL_A);
    t.match((await cut).error, { message: /block/ });
    const callOf = (name) =>
      fixture.received('tools/call').find(({ params }) => params.name === name);
    await eventually('the server is told', () => callOf('a').aborted);
    callOf('b').reply({ content: [] });
    t.ok((await spared).result);
  },
);

t.test("editors set none, and a team lifts its own but not the platform's", async (t) => {
  const { path, own, served } = await deployedServer(t, ledger);
  t.equal(
    await outcome(await addPerson(ledger, { role: 'editor' }), 'POST', `${path}/blocks`, TOOL_A),
    '403 forbidden',
  );
  t.match(await outcome(teamAdmin, 'POST', `${path}/blocks`, { ...TOOL_A, note: ' ' }), /^400/);
  const [ofTeam, ofPlatform] = [
    await teamAdmin.api('POST', `${path}/blocks`, TOOL_A),
    await ledger.api('POST', `${path}/blocks`, TOOL_A),
  ];
  t.equal(await outcome(teamAdmin, 'DELETE', `${path}/blocks/${ofPlatform.id}`), '403 forbidden');
  t.equal(await outcome(teamAdmin, 'DELETE', `${path}/blocks/${ofTeam.id}`), '204');
  t.equal(await served(own), 'b');
});

t.test(
  'what a blocked template stands for is read through no other, in any spelling',
  async (t) => {
    const { slug, path, own, deploy } = await deployedServer(t, ledger, { published: false });
    const [secret, any] = ['file:///secret/{name}', 'file:///{+path}'].map((uriTemplate) => ({
      name: 'files',
      uriTemplate,
    }));
    await deploy({ resourceTemplates: [secret, any] }, own);
    await ledger.api('POST', `${path}/blocks`, {
      capability: { kind: 'resource_template', name: secret.uriTemplate },
      note: 'No.',
    });
    const isRead = async (rest) =>
      (await own.read(`omp://${slug}/file:///${rest}`)).result !== undefined;
    t.same(await Promise.all(['secret/a', 'Secret//a/', '%73ecret/a?x', 'open/a'].map(isRead)), [
      false,
      false,
      false,
      true,
    ]);
  },
);

t.test('deleting a server does not shed its block, and lifting it does', async (t) => {
  const { path, fixture } = await deployedServer(t, ledger);
  await ledger.api('POST', `${path}/blocks`, TOOL_A);
  await teamAdmin.api('DELETE', path);
  await teamAdmin.register(
    'again',
    { url: fixture.url.replace('http:', 'HTTP:') },
    { headers: { 'X-Other': '1' } },
  );
  const { url, key } = await ledger.gateway('again', { team: TEAM });
  t.same(await gatewayClient(url, key).toolNames(), ['again__b']);
  const [block] = await ledger.list('/servers/again/blocks');
  t.match(block, { isInherited: true, byPlatform: true, by: ledger.admin, note: TOOL_A.note });

  const { path: moving } = await deployedServer(t, ledger, { published: false });
  await teamAdmin.api('PATCH', moving, { url: fixture.url });
  t.equal((await ledger.list(`${moving}/blocks`)).length, 1, 'nor does moving a server there');

  await ledger.api('DELETE', `/servers/again/blocks/${block.id}`);
  t.same((await teamAdmin.register('third', fixture)).server.blocks, []);
});

t.test('rejecting says that it does not stop the team, and can block too', async (t) => {
  const [first, second] = [await deployedServer(t, ledger), await deployedServer(t, ledger)];
  t.match(await cli(`reject ${first.slug} --note Dangerous`), {
    stderr: `blocks add ${first.slug}`,
  });
  t.equal(await first.served(first.own), 'ab');
  t.match(await cli(`reject ${second.slug} --note Dangerous --block`), { code: 0 });
  t.equal(await second.served(second.own), '');
});

t.test('with ownServers: approved', async (t) => {
  t.match(await cli('settings --own-servers approved'), {
    code: 0,
    stdout: /Own servers +approved/,
  });
  const byTeam = cliOf(teamAdmin);
  const acceptAll = async (slug, as = byTeam) =>
    as(`accept ${slug} --all --revision ${(await ledger.api('GET', `/servers/${slug}`)).revision}`);

  await t.test("a team's admins approve a private server, for their gateways alone", async (t) => {
    const { slug, path, own, served, deploy } = await deployedServer(t, ledger, {
      published: false,
    });
    t.equal(await served(own), '');
    t.match(await acceptAll(slug, cliOf(await addPerson(ledger, { role: 'editor' }))), { code: 3 });
    t.match(await acceptAll(slug), { code: 0 });
    t.equal(await served(own), 'ab');
    t.equal(await deploy(saying('Two.', tool('c')), own), 'b');
    t.match(await byTeam(`gateways show ${slug}-own`), {
      stdout: /Changed since its team approved it/,
    });
    await acceptAll(slug);
    t.match(await ledger.list(`/audit/gateways/${slug}-own/served`), [
      { approval: { actor: teamAdmin.id } },
    ]);

    await teamAdmin.api('POST', `${path}/publish`);
    t.equal((await ledger.list(`${path}/changes`)).length, 3, 'the platform reviews all of it');
    await ledger.api('POST', `${path}/reject`, { note: 'Dangerous.' });
    t.equal(await served(own), '');
    await teamAdmin.api('POST', `${path}/withdraw`);
    t.equal(await served(own), '', 'the rejection ended their approvals');
  });

  await t.test(
    "a published server's change waits for the platform on its team's gateway too",
    async (t) => {
      const { slug, own, deploy } = await deployedServer(t, ledger);
      t.equal(await deploy(saying('Two.'), own), 'b');
      t.match(await acceptAll(slug), { code: 3 });
      t.match(await cli(`refresh ${slug}`), { stdout: /serve only what is approved/ });
      t.match(await ledger.api('GET', `/servers/${slug}/impact`), {
        gateways: [{ effect: 'withheld' }, { effect: 'withheld' }],
      });
    },
  );
});
