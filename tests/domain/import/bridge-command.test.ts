import { execFileSync } from 'node:child_process';
import t from 'tap';
import { planImport } from '../../../domain/import/plan.js';

const START = 'mcp-ledger bridge --port 9001 -- ';

const bridgeOf = (local) => planImport(JSON.stringify({ mcpServers: { local } })).steps[0].bridge;
const shown = (...args) =>
  bridgeOf({ command: 'serve', args }).command.slice(`${START}serve `.length);

t.test('a shell reads each argument back as it was written', async (t) => {
  const args = [
    '',
    'a b',
    "it's",
    '"',
    '$(echo no)',
    '`echo no`',
    '; echo no',
    '*',
    '~',
    '\\',
    '#',
  ];
  const script = `printf '%s\\n' ${shown(...args, '${env:WHERE}/a b')}`;
  const printed = execFileSync('/bin/sh', ['-c', script], {
    env: { WHERE: 'c d' },
    encoding: 'utf8',
  });
  t.same(printed.split('\n').slice(0, -1), [...args, 'c d/a b']);
});

t.test('the command names its variables, and has none of their values', async (t) => {
  const local = {
    command: 'npx',
    args: [
      '-y',
      '@example/server-files@1.2.0',
      '${workspaceFolder}',
      '--key=${KEY:-unshown}',
      '${input:token}',
    ],
    env: { FILES_TOKEN: 'unshown', PORT: 80 },
    env_vars: ['LANG', { name: 'TZ' }],
    cwd: '/srv/my files',
  };
  t.same(bridgeOf(local), {
    command: `cd -- '/srv/my files' && ${START}npx -y @example/server-files@1.2.0 "\${PWD}" --key="\${KEY}" '<token>'`,
    env: ['FILES_TOKEN', 'PORT', 'LANG', 'TZ', 'KEY'],
    hasEnvFile: false,
  });
  t.equal(bridgeOf({ command: 'uvx files --ro' }).command, `${START}uvx files --ro`);
});

t.test('secrets in arguments are masked', async (t) => {
  for (const args of [
    ['--api-key', 'unshown'],
    ['--accessToken=unshown'],
    ['-p', 'unshown'],
    ['-e', 'ANYTHING=unshown'],
    ['--header', 'X-Custom: unshown'],
    ['--config', '{"apiKey": "unshown"}'],
    ['-c', 'serve --password unshown'],
    ['postgresql://me:unshown@db.example.com/app'],
    ['me:unshown@tcp(db)/app'],
    ['https://example.com/mcp?k=unshown'],
    ['Server=db;Pwd=unshown'],
    ['ghp_unshown'],
    ['https://example.com/s/unshown4f9a01c2/mcp'],
  ]) {
    t.match(shown(...args), /^(?!.*unshown).*<secret>/, args.join(' '));
  }
});

t.test('no control character reaches the command', async (t) => {
  t.equal(shown('a\n\u0003\u202eb'), "'a⟨U+000A⟩⟨U+0003⟩⟨U+202E⟩b'");
});
