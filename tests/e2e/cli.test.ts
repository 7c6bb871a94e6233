import t from 'tap';
import { cliOf } from '../support/cli.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startLedger, TEAM } from '../support/ledger.js';
import { addPerson } from '../support/people.js';

const SECRET = 'a-long-header-secret';

const ledger = await startLedger(t);
const cli = cliOf(ledger);

/** For a command that must succeed. Gives its stdout, or its JSON under --json. */
async function done(args, options?, as = cli) {
  const { code, stdout, stderr, json } = await as(args, options);
  if (code !== 0) throw new Error(`${args} exited with ${code}: ${stderr}`);
  return args.includes('--json') ? json : stdout;
}

const typing = (stdin) => ({ tty: true, stdin, env: { NO_COLOR: '1' } });
const statusOf = async (slug) => (await ledger.api('GET', `/servers/${slug}`)).status;

async function added(t, slug, options = {}, team = TEAM) {
  const fixture = await startFixture(t, { tools: [tool('search'), tool('read')], ...options });
  await done(`servers add ${slug} ${fixture.url} --team ${team}`);
  return fixture;
}

t.test('a server goes from registered to served to withdrawn, and can be read back', async (t) => {
  const fixture = await added(t, 'docs');
  t.match(await done('servers list'), /^SERVER +TEAM.*\ndocs +tools +private +2 +0 +ok/);
  t.match(await done('publish docs'), /waits for a platform admin/);
  t.match(await done('queue'), /docs +tools +pending +the whole server/);
  t.match(await done('approve docs', typing('y\n')), /The search tool[^]*docs is published/);
  const { revision } = await done('servers show docs --json');
  t.match(await done('catalog search --server docs'), /docs +tool +search/);

  const { url } = await done(`gateways create agents --server docs --grant ${TEAM} --json`);
  const agent = gatewayClient(url, (await done('keys create laptop')).trim());
  t.same(await agent.toolNames(), ['docs__read', 'docs__search']);

  fixture.tools[0].description = 'Something else.';
  t.match(await done('refresh docs'), /1 changed[^]*1 change is out of the catalog/);
  t.match(await done('gateways show agents'), /read +yes\n.*search +no: /);
  await agent.call('docs__read');
  await agent.call('docs__search');
  t.match(await done('calls --gateway agents'), /docs__search .*denied.*\n.*docs__read .* ok/);
  const events = await done('history docs');
  t.match(events, /First admin +Approved the server[^]*Changed: tool search \([\da-f]{12}\)/);
  for (const { summary } of await ledger.list('/servers/docs/timeline')) {
    t.match(events, summary.replace(/ \(\d+ times\)$/, ''), 'in the words that the console shows');
  }
  t.match(await done(`servers capabilities docs search --at ${revision}`), 'The search tool.');
  t.match(await cli('approve docs'), { code: 5, stderr: /mcp-ledger changes docs/ });

  t.match(await cli('withdraw docs'), { code: 7, stderr: /pass --yes/ });
  await done('withdraw docs --yes');
  t.same(await agent.toolNames(), []);
  await done('servers delete docs', typing('yes\n'));
  t.match(await cli('servers show docs --json'), { code: 4, json: { code: 'not_found' } });
});

t.test('only what was shown is approved, and only with consent', async (t) => {
  const fixture = await added(t, 'moving');
  const { digest } = await done('publish moving --json');
  t.match(await cli('approve moving'), { code: 7, stderr: `--digest ${digest}` });
  t.match(await cli('approve moving', typing('\n')), { code: 7 });
  async function whileReading() {
    fixture.tools.push(tool('unseen'));
    await ledger.refresh('moving');
    return 'y\n';
  }
  t.match(await cli('approve moving', typing(whileReading)), { code: 5, stderr: /has changed/ });
  t.match(await cli(`approve moving --digest ${digest}`), { code: 5 });
  t.equal(await statusOf('moving'), 'pending');
  await done(['reject', 'moving', '--note', 'Too much changes.']);
  t.match(await done('servers show moving'), /Rejected because +Too much changes\./);
});

t.test('under self-publish, publishing is a review too', async (t) => {
  await done('teams create trusted');
  await done('teams edit trusted --policy self_publish');
  await added(t, 'own', {}, 'trusted');
  t.match(await cli('publish own'), { code: 7, stdout: /The read tool/ });
  t.equal(await statusOf('own'), 'private');
  await done('publish own', typing('y\n'));
  t.equal(await statusOf('own'), 'published');
});

t.test("a server's control characters reach no terminal, and --json keeps them", async (t) => {
  const odd = 'a\u001b]0;title\u0007\u009b2J\r\nerror: \u202eb\u{e0041}';
  const tools = [tool('odd', { description: odd, [odd]: odd })];
  const fixture = await added(t, 'odd', { tools, resources: [{ uri: `memo:${odd}`, name: odd }] });
  await done('publish odd');
  const outputs = [await cli('approve odd', typing('y\n'))];
  await done(`gateways create odd --server odd --grant ${TEAM}`);
  fixture.intercept = (request) => request.fail(-32000, odd);
  for (const command of [
    'servers capabilities odd',
    'servers capabilities odd --full',
    'catalog --server odd',
    'gateways show odd',
    'refresh odd',
    'check odd',
    'checks odd',
    'servers show odd',
    'history odd',
  ]) {
    outputs.push(await cli(command, typing('')), await cli(`${command} --json`));
  }
  const all = outputs.map(({ stdout, stderr }) => stdout + stderr).join('');
  t.notMatch(all, /(?!\n)[\p{Cc}\p{Cf}]|^error: /mu);
  t.match(outputs[0].stdout, /\\u202e[^]*! Has control characters/);
  t.equal((await done('servers capabilities odd odd --json'))[0].definition.description, odd);
});

t.test('a server that fails is still registered, and the exit code says so', async (t) => {
  const fixture = await startFixture(t, { intercept: (_, answer) => answer.writeHead(404).end() });
  const add = `servers add down ${fixture.url} --team ${TEAM}`;
  t.match(await cli(add), { code: 1, stdout: /Registered down[^]*Not read \(not_found\)/ });
  t.match(await cli(add), { code: 5, stderr: /down/ });
  t.match(await cli('check down --json'), { code: 1, json: { error: { code: 'not_found' } } });
  t.match(await cli('publish down'), { code: 5, stderr: /has not been read/ });
  t.match(await cli('servers edit down --timeout 999'), { code: 2, stderr: /timeoutSeconds/ });
});

t.test('an edit that names no change is a usage error', async (t) => {
  for (const things of ['servers', 'gateways', 'providers', 'webhooks', 'teams', 'people']) {
    t.match(await cli(`${things} edit ${TEAM}`), { code: 2, stderr: /at least one/ }, things);
  }
});

t.test('an option that would be ignored is a usage error', async (t) => {
  for (const [command, option] of [
    ['accept any --revision 3 --all --up-to normal', '--up-to'],
    ['accept any --revision 3 --all --group 3f9a01c2', '--group'],
    ['servers edit any --header X-Key --keep-header-value --header-value-env KEY', '--keep-header'],
    ['servers edit any --name Any --keep-client-secret', '--oauth'],
    ['timeline any --kind tool', '--kind'],
    [`keys list --person any@example.com --account any --team ${TEAM}`, '--person'],
  ]) {
    t.match(await cli(command), { code: 2, stderr: option }, command);
  }
});

t.test('a header is read from stdin, and an edit with side effects asks first', async (t) => {
  const [fixture, moved] = [await startFixture(t), await startFixture(t)];
  const add = `servers add keyed ${fixture.url} --team ${TEAM} --header X-Key`;
  await done(add, { stdin: `${SECRET}\r\n` });
  t.equal(fixture.requests.at(-1).headers['x-key'], SECRET);
  t.match(await done('servers show keyed'), /header X-Key, ending in cret/);
  await done(`approve keyed --digest ${(await done('publish keyed --json')).digest}`);

  const edit = `servers edit keyed --url ${moved.url} --header X-Key --header-value-env KEY`;
  const env = { KEY: 'another-long-secret' };
  t.match(await cli(edit, { env }), { code: 7, stdout: /If this is saved:/ });
  t.same(moved.requests, []);
  await done(`${edit} --yes`, { env });
  t.equal(moved.requests.at(-1).headers['x-key'], env.KEY);
  t.equal(await statusOf('keyed'), 'pending');

  await done('servers edit keyed --header X-Renamed --keep-header-value');
  t.equal(moved.requests.at(-1).headers['x-renamed'], env.KEY);
});

t.test("a gateway's selection and grants are edited one at a time", async (t) => {
  const fixture = await startFixture(t, {
    tools: [tool('a'), tool('b')],
    prompts: [{ name: 'p' }],
  });
  for (const slug of ['one', 'two']) await ledger.publish(slug, fixture);
  const person = await addPerson(ledger);
  const { url } = await done('gateways create mix --server one:a --server one:prompt:p --json');
  const key = await done('keys create agent --json', {}, cliOf(person));
  const agent = gatewayClient(url, key.key);
  t.equal((await agent.rpc('tools/list')).status, 404);
  await done(`gateways edit mix --server two --grant ${person.email}`);
  t.same(await agent.toolNames(), ['one__a', 'two__a', 'two__b']);
  t.match((await agent.rpc('prompts/list')).result.prompts, [{ name: 'one__p' }]);
  await done('gateways edit mix --remove-server one');
  t.same(await agent.toolNames(), ['two__a', 'two__b']);
  t.match(await cli('gateways edit mix --remove-server one'), { code: 4 });
  await done(`gateways edit mix --revoke ${person.email}`);
  t.equal((await agent.rpc('tools/list')).status, 404);
  await done(`keys revoke ${key.id}`);
  t.match(await done(`keys list --person ${person.email}`), /agent +revoked/);
  await done('gateways delete mix --yes');
  t.notMatch(await done('gateways list'), 'mix');
});

t.test('a gateway takes up a reused slug once the deleted server is removed', async (t) => {
  const fixture = await startFixture(t, { tools: [tool('a')] });
  await ledger.publish('reused', fixture);
  await done('gateways create heir --server reused');
  await done('servers delete reused --yes');
  await ledger.publish('reused', fixture);
  t.match(await done('gateways edit heir --server reused'), 'no: Server deleted');
  await done('gateways edit heir --remove-server reused');
  t.match(await done('gateways edit heir --server reused'), /reused +tool +a +yes/);
});

t.test('a person is added, enrols, joins a team, and is suspended and erased', async (t) => {
  const email = 'editor@example.com';
  await done(`people add ${email} --name Editor`);
  const stdin = await done(`people code ${email}`);
  const token = await done('enrol', { stdin, env: { MCP_LEDGER_TOKEN: '' } });
  const editor = cliOf({ url: ledger.url, token });
  const { id } = await done(`invitations send ${TEAM} ${email} --role editor --json`);
  t.match(await done('invitations list', {}, editor), id);
  await done(`invitations accept ${id}`, {}, editor);
  t.match(await done('whoami', {}, editor), /Teams +tools \(editor\)/);
  t.match(await editor('networks allow 10.0.0.0/8'), { code: 3 });
  t.match(await done(`members set ${TEAM} Editor admin`), /editor@example.com +admin/);
  t.match(await done(`people role ${email} auditor`), /auditor/);
  await done(`members remove ${TEAM} ${email}`);
  t.notMatch(await done(`members list ${TEAM}`), email);

  const second = await done('tokens create second --days 1 --json', {}, editor);
  await done(`tokens revoke ${second.id}`, {}, editor);
  t.match(await editor(`whoami --token ${second.token}`), { code: 3 });
  await done(`people suspend ${email}`);
  t.match(await editor('whoami'), { code: 3 });
  await done(`people reinstate ${email}`);
  t.match(await editor('whoami'), { code: 0 });
  await done(`people erase ${email} --yes`);
  t.same(await done(`people list ${email} --json`), []);
});

t.test("a service account's key follows its team and its account", async (t) => {
  await done('teams create bots');
  await added(t, 'bot-tools', {}, 'bots');
  const { url } = await done('gateways create bots --team bots --server bot-tools --json');
  await done('accounts create bots triage');
  const { key } = await done('keys create live --team bots --account triage --json');
  const status = async () => (await gatewayClient(url, key).rpc('tools/list')).status;
  t.equal(await status(), 200);
  await done('teams archive bots --yes');
  t.not(await status(), 200);
  await done('teams restore bots');
  t.equal(await status(), 200);
  await done('accounts delete bots triage --yes');
  t.equal(await status(), 401);
});

t.test("the platform's networks and rules can be changed and changed back", async (t) => {
  await done('networks allow *.corp.example --http');
  t.match(await done('networks list'), /\*\.corp\.example +yes/);
  await done('networks remove *.corp.example');
  t.same(await done('networks list --json'), []);
  t.match(await done('settings --independent-review'), /Independent review +yes/);
  t.match(await done('settings --no-independent-review --json'), { independentReview: false });
});

t.test("an import fills in none of the product's own secrets", async (t) => {
  const { url } = await startFixture(t);
  const own = 'ENCRYPTION_KEY BOOTSTRAP_ADMIN_TOKEN DATABASE_URL OIDC_CLIENT_SECRET METRICS_TOKEN';
  for (const name of own.split(' ')) {
    const stdin = JSON.stringify({
      servers: { nosy: { url, headers: { 'X-Key': `\${${name}}` } } },
    });
    const options = { stdin, env: { [name]: SECRET } };
    const { steps } = await done(`import - --team ${TEAM} --dry-run --json`, options);
    t.match(steps, [{ reason: 'unresolved_variable' }], name);
  }
});

t.test('an import shows its plan, asks, registers, and is safe to repeat', async (t) => {
  const [open, keyed] = [await startFixture(t, { tools: [tool('a')] }), await startFixture(t)];
  const stdin = `\ufeff{ // Saved on Windows\r
    "servers": {\r
      "Open Docs": { "type": "http", "url": "${open.url}", },\r
      "crm": { "url": "${keyed.url}", "headers": { "X-Key": "\${env:CRM_KEY}" } },\r
      "files": { "command": "npx", "args": ["files"] },\r
      "nosy": { "url": "${open.url}/2", "headers": { "X-Key": "\${MCP_LEDGER_TOKEN}" } },\r
    },\r
  }`;
  const options = { stdin, env: { CRM_KEY: SECRET } };
  const command = `import - --team ${TEAM}`;
  const plan = await done(`${command} --dry-run`, options);
  t.match(plan, /register +Open Docs as open-docs[^]*skip +files: .*stdio/);
  t.match(plan, /skip +nosy: .*MCP_LEDGER_TOKEN[^]*2 to register, 0 already registered, 2 skipped/);
  t.notMatch(plan, SECRET);
  t.match(await cli(command, options), { code: 7, stdout: plan });
  t.same([...open.requests, ...keyed.requests], []);

  t.match((await done(`${command} --yes --json`, options)).steps, [
    { slug: 'open-docs', registered: true, refresh: { listed: 1 } },
    { slug: 'crm', registered: true },
    { reason: 'stdio' },
    { reason: 'unresolved_variable' },
  ]);
  t.equal(keyed.requests.at(-1).headers['x-key'], SECRET);
  t.match(await done('servers show crm --json'), { status: 'private', sendIdentityToken: false });

  const history = await ledger.list('/servers/crm/history');
  t.match(await done(`${command} --yes`, options), '0 to register, 2 already registered');
  t.same(await ledger.list('/servers/crm/history'), history);
});

t.test("an import of Codex's settings keeps secrets out of the plan and the log", async (t) => {
  const fixture = await startFixture(t);
  const stdin = `[mcp_servers.sets]
url = "${fixture.url}?read_only=true&key=${SECRET}"
bearer_token_env_var = "SETS_KEY"
http_headers = { X-Toolsets = "issues" }

[mcp_servers.local]
command = "npx"
args = ["local", "--token", "${SECRET}", "\\u001b[2J"]
env = { LOCAL_KEY = "${SECRET}" }
`;
  const run = (flags) =>
    done(`import - --team ${TEAM} ${flags}`, { stdin, env: { SETS_KEY: SECRET } });
  const plan = await run('--dry-run');
  t.match(
    plan,
    /Secret.*header Authorization, parameter key\.\n.*Plain.*read_only=true; X-Toolsets: issues/,
  );
  t.match(plan, /bridge --port 9001 -- npx local --token '<secret>' '⟨U\+001B⟩\[2J'\n.*LOCAL_KEY/);
  const { steps } = await run('--yes --json');
  t.match(steps, [
    { registered: true, header: 'Authorization', query: { read_only: 'true' } },
    { reason: 'stdio', bridge: { command: /^mcp-ledger bridge/, env: ['LOCAL_KEY'] } },
  ]);
  t.match(fixture.requests.at(-1), {
    path: `?read_only=true&key=${SECRET}`,
    headers: { authorization: `Bearer ${SECRET}`, 'x-toolsets': 'issues' },
  });
  const history = await ledger.list('/servers/sets/history');
  t.notMatch(JSON.stringify([plan, steps, history]), SECRET);
  t.match(await run('--yes'), '0 to register, 1 already registered');
  t.same(await ledger.list('/servers/sets/history'), history);
});

t.test('an import that cannot start names the cause', async (t) => {
  const from = (stdin, team = TEAM) => cli(`import - --team ${team} --yes`, { stdin });
  t.match(await cli(`import no-such.json --team ${TEAM}`), { code: 2, stderr: /no such file/ });
  t.match(await from('{"servers": {'), { code: 2, stderr: /line 1, column 14/ });
  t.match(await from(Buffer.from('\ufeff{}', 'utf16le')), { code: 2, stderr: /Save it as UTF-8/ });
  t.match(await from('{"servers": {}}', 'nobody'), { code: 4 });
});
