import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { cliOf, runCli } from '../../support/cli.js';
import { eventually } from '../../support/eventually.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { startLedger } from '../../support/ledger.js';
import { deployedServer, saying } from '../../support/releases.js';
import { scratchFiles } from '../../support/scratch-files.js';

const ledger = await startLedger(t);
const admin = cliOf(ledger);
const file = scratchFiles(t);
const STDIO_SERVER = join(import.meta.dirname, '../../support/stdio-server.js');

async function piped(t, options = {}) {
  const server = await deployedServer(t, ledger, options);
  const token = (await admin(`release-tokens create ${server.slug} pipeline`)).stdout.trim();
  return { ...server, cli: cliOf({ url: ledger.url, token }) };
}

t.test(
  'a snapshot is sorted, shows hidden characters, and holds what a reading would',
  async (t) => {
    const listed = {
      ...saying('Two.\u200b', tool('10', { 2: 1, _meta: { build: 7 } })),
      instructions: 'Be brief.',
      prompts: [{ name: 'p' }],
    };
    const candidate = await startFixture(t, { ...listed, pageSize: 1 });
    const args = ['snapshot', candidate.url, '--secret-header', 'X-Key=KEY'];
    const take = (...more) => runCli([...args, ...more], { env: { KEY: 'a-secret-value' } });
    t.match(await take('-o', file('lock.json')), { code: 0, stdout: /5 definitions/ });
    t.equal(candidate.requests[0].headers['x-key'], 'a-secret-value');
    const text = readFileSync(file('lock.json'), 'utf8');
    t.match(text, 'Two.\\u200b');
    t.notMatch(text, 'build');
    candidate.tools = candidate.tools.toReversed();
    t.equal((await take()).stdout, text);

    const { slug, cli, deploy } = await piped(t, { settings: { instructions: true } });
    const check = () => cli(['releases', 'check', slug, file('lock.json')]);
    t.match(await check(), { code: 1, stdout: /4 of 5 definitions are not approved/ });
    const { json } = await cli([
      'releases',
      'submit',
      slug,
      file('lock.json'),
      '--label',
      '2',
      '--json',
    ]);
    t.match(await admin(`releases approve ${slug} 2`), {
      code: 7,
      stdout: /Be brief/,
      stderr: json.digest,
    });
    t.match(await admin(`releases approve ${slug} 2`, { tty: true, stdin: 'y\n' }), { code: 0 });
    t.match(await check(), { code: 0 });
    t.equal(await deploy(listed), '10ab');
    t.equal((await ledger.api('GET', `/servers/${slug}`)).pendingChanges, 0);
  },
);

t.test('a snapshot runs a stdio server, and a failure leaves the file as it was', async (t) => {
  const take = (...command) => runCli(['snapshot', '-o', file('stdio.json'), '--', ...command]);
  t.match(await take(process.execPath, STDIO_SERVER), { code: 0 });
  const before = readFileSync(file('stdio.json'), 'utf8');
  t.match(JSON.parse(before).tools, [{ name: 'echo' }]);
  t.match(await take(process.execPath, '-e', 'process.exit(3)'), {
    code: 1,
    stderr: /did not start/,
  });
  const { origin } = await startFixture(t);
  t.match(await take(`${origin}/elsewhere`), { code: 1, stderr: /Not read \(not_found\)/ });
  t.equal(readFileSync(file('stdio.json'), 'utf8'), before);
});

t.test('a pipeline prints Markdown, and waits for the decision through a restart', async (t) => {
  const { slug, cli } = await piped(t);
  const submit = (name, text, ...more) =>
    cli([
      'releases',
      'submit',
      slug,
      file(name, JSON.stringify(saying(text))),
      '--label',
      name,
      ...more,
    ]);
  const { stdout } = await submit(
    'a',
    'Say this.\n```\n![x](https://example.com/x.png) @everyone',
    '--markdown',
  );
  const outside = stdout.replaceAll(/^(`{3,})\w+\n[^]*?^\1\n/gm, '');
  t.match(stdout, /^\+.*@everyone/m);
  t.notMatch(outside, /example\.com|@everyone/);
  t.match(outside, /^### A release of[^]*\/review\/s\d+\?release=/);
  t.match(await cli(`releases wait ${slug} a --timeout 0`), { code: 7 });

  const isWaiting = (label) =>
    eventually('it is submitted', async () =>
      (await admin(`releases list ${slug} --json`)).json.find((each) => each.label === label),
    );
  const rejected = submit('b', 'Two.', '--wait');
  await isWaiting('b');
  await admin(`releases reject ${slug} b --note Vague`);
  t.match(await rejected, { code: 1, stderr: /rejected: Vague/ });
  t.match(await admin(`releases approve ${slug} b`), { code: 5 });

  const { json } = await submit('c', 'Three.', '--json');
  let isPolling = false;
  const approved = cli(`releases wait ${slug} c`, { onStderr: () => (isPolling = true) });
  await eventually('it says that it waits', () => isPolling);
  await ledger.restart();
  await admin(`releases approve ${slug} c --digest ${json.digest}`);
  t.match(await approved, { code: 0 });
});

t.test('a lock file is taken as people save it, or refused with the place', async (t) => {
  const { slug, cli } = await piped(t);
  const clean = JSON.stringify(saying('One.'), null, 2);
  const check = (content) => cli(['releases', 'check', slug, file('saved.json', content)]);
  t.match(await check(`\ufeff${clean.replaceAll('\n', '\r\n')}\r\n\r\n`), { code: 0 });
  for (const [content, stderr] of [
    [Buffer.from(`\ufeff${clean}`, 'utf16le'), /Save it as UTF-8/],
    [clean.replace('"a",', '"a"'), /comma expected at line 5/],
    [`<<<<<<< HEAD\n${clean}`, /line 1, column 1/],
    ['', /not JSON/],
    ['[]', /definitions: must be an object/],
    ['['.repeat(100_000), /nested/],
  ]) {
    t.match(await check(content), { code: 2, stderr });
  }
});
