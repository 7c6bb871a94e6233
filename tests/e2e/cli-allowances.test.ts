import t from 'tap';
import { startAppServer } from '../support/app-fixture.js';
import { cliOf } from '../support/cli.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startLedger, TEAM } from '../support/ledger.js';

const ledger = await startLedger(t);
const cli = cliOf(ledger);

/** For a command that must succeed. Gives its stdout, or its JSON under --json. */
async function done(args, options?) {
  const { code, stdout, stderr, json } = await cli(args, options);
  if (code !== 0) throw new Error(`${args} exited with ${code}: ${stderr}`);
  return args.includes('--json') ? json : stdout;
}

const serverOf = (slug) => ledger.api('GET', `/servers/${slug}`);
const auditWords = () => done('audit list --limit 100');

t.test('each allowance is turned on, shown to the reviewer, and turned off again', async (t) => {
  const fixture = await startAppServer(t);
  const added = await done(`servers add board ${fixture.url} --team ${TEAM}`);
  for (const flag of ['--session per_client', '--instructions', '--apps']) {
    t.match(added, `mcp-ledger servers edit board ${flag}\n`);
  }
  t.match(await done('refresh board'), 'servers edit board --apps');
  t.match(await done('servers show board'), /has instructions.*\n.*edit board --instructions/);
  await done(`approve board --digest ${(await done('publish board --json')).digest}`);

  const edit =
    'servers edit board --session per_client --elicitation --instructions --apps --resource-links ' +
    '--query sets=a=b\u200b --plain-header X-Mode=read --max-call-seconds 600 --max-message-bytes 8MiB';
  t.match(await cli(edit), { code: 7, stdout: 'will leave the catalog' });
  t.notMatch(await done(`${edit} --yes`), 'may need');
  t.match(fixture.requests.at(-1), { query: 'sets=a%3Db%E2%80%8B', headers: { 'x-mode': 'read' } });
  t.match(await done('servers show board'), /Longest call +600 s\nLargest message +8 MiB/);
  for (const command of ['approve board', 'changes board']) {
    const { stdout } = await cli(command);
    t.match(stdout, /Questions: on\n.*Nobody reviews their text/, command);
    t.match(stdout, 'Query parameters: sets=a=b⟨U+200B⟩', command);
    t.match(stdout, "The page's own text is not shown", command);
    t.notMatch(stdout, 'instructions instructions', command);
  }
  t.match(await done('changes board'), 'Largest message: 8 MiB  /maxMessageBytes');
  t.match(await done('history board'), /what it is allowed has changed[^]*settings: apps \(on\)/);
  t.match(await auditWords(), /changed the server board: .*longest call to 600 s/);
  t.match(await auditWords(), 'found the instructions newly listed by the server board');

  await done(`approve board --digest ${(await serverOf('board')).digest}`);
  t.notMatch(await done('catalog --server board --kind instructions --show'), 'Name to call');
  fixture.page = { text: '<p>Other</p>', _meta: { ui: { permissions: { camera: {} } } } };
  await done('refresh board');
  const changes = await done('changes board');
  t.match(changes, /HIGH +resource ui:[^]*Asks for a new permission: `camera`/);
  t.match(changes, /the page's content changed.*\n.*text is not shown/);

  await done('servers edit board --query more=1 --plain-header x-mode=write --yes');
  const { query, headers } = await serverOf('board');
  t.same([Object.keys(query).sort(), headers], [['more', 'sets'], { 'x-mode': 'write' }]);
  await done(
    'servers edit board --session per_call --no-elicitation --no-instructions --no-apps ' +
      '--no-resource-links --remove-query sets --remove-query more --remove-plain-header X-Mode ' +
      '--no-max-call-seconds --no-max-message-bytes --yes',
  );
  t.notMatch(await done('servers show board'), /What it is allowed|Longest|Largest/);
  t.match(await auditWords(), /board: .*headers to none.*longest call to the default/);
});

t.test('an edit of one secret keeps the others, each in its place', async (t) => {
  const fixture = await startAppServer(t);
  const env = { A: 'first-secret', B: 'second-secret', NEW: 'renewed-secret' };
  const sent = () => {
    const { headers, query } = fixture.requests.at(-1);
    return [headers['x-a'], headers['x-b'], query];
  };
  const secrets = '--secret-header X-A=A --secret-header X-B=B --secret-query key';
  const add = `servers add keys ${fixture.url} --team ${TEAM} ${secrets} --elicitation`;
  await done(add, { env, stdin: 'third-secret' });
  t.same(sent(), [env.A, env.B, 'key=third-secret']);
  t.match(await done('servers show keys'), /X-A, .*; header X-B, .*; query parameter key, ending/);
  t.match(await auditWords(), /registered the server keys at \S+, with questions/);

  await done('servers edit keys --header x-b', { stdin: env.NEW });
  t.same(sent(), [env.A, env.NEW, 'key=third-secret']);
  t.match(await cli('servers edit keys --header X-C', { stdin: 'other' }), { code: 2 });
  const removal = 'servers edit keys --remove-secret-header X-A';
  t.match(await cli(removal), { code: 7, stdout: 'will be erased' });
  async function whileAsked() {
    await done('servers edit keys --secret-query late=A', { env });
    return 'y\n';
  }
  t.match(await cli(removal, { tty: true, stdin: whileAsked }), { code: 5 });
  await done(`${removal} --remove-secret-query late --yes`);
  t.same(sent(), [undefined, env.NEW, 'key=third-secret']);
  await done('servers edit keys --no-header --yes');
  t.same((await serverOf('keys')).auth, { mode: 'none' });

  for (const [options, code, said] of [
    ['--secret-header X-A=hunter2', 2, 'environment variable'],
    ['--secret-header X-A:hunter2', 2, 'never with its value'],
    ['--secret-header X-A --secret-query b', 2, 'Only one secret'],
    ['--query api_key=hunter2', 2, 'names a credential'],
    ['--plain-header hunter2', 2, 'NAME=VALUE'],
    ['--max-message-bytes 8', 2, '1 MiB to 32 MiB'],
    ['--remove-query absent', 4, 'has no'],
    ['--remove-secret-query absent', 4, 'no such secret'],
  ]) {
    const result = await cli(`servers edit keys ${options}`);
    t.match(result, { code, stderr: said }, options);
    t.notMatch(result.stderr, 'hunter2');
  }
});

t.test('a redirect is offered as a command that a shell takes as it reads', async (t) => {
  const fixture = await startFixture(t);
  fixture.intercept = (_, response) => response.writeHead(307, { location: "/a;b'c" }).end();
  const offer = `servers edit moved --url '${fixture.origin}/a;b'\\''c'`;
  t.match(await cli(`servers add moved ${fixture.url} --team ${TEAM}`), { code: 1, stdout: offer });
  t.match((await cli('check moved')).stdout, offer);
  t.match(await done('servers show moved'), offer);
});

t.test('a gateway warns of odd tools until it is portable', async (t) => {
  const inputSchema = { type: 'object', properties: { n: { type: 'int' } } };
  const tools = [tool('read.file'), tool('count', { inputSchema })];
  const fixture = await startFixture(t, { tools, prompts: [{ name: 'p' }] });
  fixture.intercept = (request) =>
    request.method === 'completion/complete' && request.reply({ completion: { values: [] } });
  await ledger.publish('odd', fixture);
  const created = await done(`gateways create plain --server odd --grant ${TEAM}`);
  t.match(created, /Portable +no[^]*yes, with a warning[^]*odd: read.file: Model providers/);
  t.match(await done('gateways edit plain --portable'), /Portable +yes[^]*count +no: Left out/);
  t.match(await auditWords(), 'changed the gateway plain: portable to yes');
  t.match(await done('gateways edit plain --name Plain --json'), { portable: true });
  t.match(await done('gateways edit plain --no-portable --json'), { portable: false });
  t.match(await done('gateways create strict --portable --json'), { portable: true });

  const agent = gatewayClient(`${ledger.url}/mcp/plain`, (await done('keys create a')).trim());
  const ref = { type: 'ref/prompt', name: 'odd__p' };
  await agent.rpc('completion/complete', { ref, argument: { name: 'a', value: '' } });
  t.match(await done('calls --gateway plain'), 'ok: completed an argument');
});
