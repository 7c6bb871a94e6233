import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { table } from '../../../interfaces/cli/output/table.js';
import { render, visible, visibleJson } from '../../../interfaces/cli/output/text.js';
import { cliOf, runCli } from '../../support/cli.js';
import { serveOnLoopback } from '../../support/loopback.js';

const UNSAFE = /(?!\n)[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]/u;

/** Something at MCP_LEDGER_URL that answers as `handle` says. */
async function cliBefore(t, handle) {
  const { origin, close } = await serveOnLoopback(handle);
  t.teardown(close);
  return cliOf({ url: origin, token: 'token' });
}

t.test(
  'any text is shown on one line without controls, and JSON stays the same value',
  async (t) => {
    const hidden = [
      '\u001b',
      '\u009b',
      '\n',
      '\r',
      '\u202e',
      '\u200b',
      '\u{e0041}',
      '\ud800',
      '\\',
    ];
    const unit = fc.oneof(fc.constantFrom(...hidden), fc.string({ unit: 'binary', maxLength: 1 }));
    const holds = (text) => {
      const json = visibleJson({ [text]: text });
      const isSafe = !UNSAFE.test(visible(text) + json) && !visible(text).includes('\n');
      return isSafe && JSON.parse(json)[text] === text;
    };
    t.doesNotThrow(() => fc.assert(fc.property(fc.string({ unit }), holds), { seed: 3 }));
  },
);

t.test('columns line up by the width at which text is drawn', async (t) => {
  const rows = ['検索', 'e\u0301', 'a\nb', 'x'.repeat(61)];
  t.same(
    table(rows, { name: (name) => name, n: () => 1 }).map((line) => render(line)),
    ['NAME  N', '検索  1', 'e\u0301     1', 'a\\nb  1', `${'x'.repeat(61)}  1`],
  );
});

t.test('no command writes past the terminal module', async (t) => {
  const folder = new URL('../../../interfaces/cli/', import.meta.url);
  const writers = readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.js'))
    .filter((file) =>
      /console\.\w+\(|std(out|err)\.write\(/.test(readFileSync(new URL(file, folder), 'utf8')),
    );
  t.same(writers, [join('output', 'terminal.js')]);
});

t.test('bad usage exits with 2, and never repeats a token', async (t) => {
  t.match(await runCli('server list'), { code: 2, stderr: /Did you mean.* servers/ });
  t.match(await runCli('servers list'), { code: 3, stderr: /Set MCP_LEDGER_TOKEN/ });
  const cli = await cliBefore(t, () => t.fail('nothing is sent'));
  const bad = await cli('servers list', { env: { MCP_LEDGER_TOKEN: 'top\nsecret' } });
  t.equal(bad.code, 2);
  t.notMatch(bad.stderr, 'secret');
  t.match(await cli('servers list --ledger-url localhost:8080'), { code: 2, stderr: /_URL must/ });
  t.match(await cli('servers show ..'), { code: 2, stderr: /not a slug/ });
});

t.test(
  'an answer that is not from the API exits with 6, and no redirect is followed',
  async (t) => {
    const paths = [];
    const cli = await cliBefore(t, (request, response) => {
      paths.push(request.url);
      if (request.url.endsWith('moved')) response.writeHead(302, { location: '/other' }).end();
      else if (request.url.endsWith('page')) response.end('<html>');
      else request.socket.destroy();
    });
    t.match(await cli('servers show moved'), { code: 6, stderr: /HTTP 302/ });
    t.match(await cli('servers show page'), { code: 6, stderr: /not as mcp-ledger's API/ });
    t.match(await cli('keys revoke lost'), {
      code: 6,
      stderr: /may or may not have been recorded/,
    });
    t.notOk(paths.includes('/other'));
  },
);

t.test('lag is noted, and slow work shows progress, both on stderr', async (t) => {
  let answer;
  const cli = await cliBefore(t, (_, response) => {
    response.setHeader('mcp-ledger-reads-may-lag', 'true');
    answer = () => response.end('{"ok": true, "latencyMs": 5}');
  });
  const onStderr = (text) => text.startsWith('Checking docs') && answer();
  t.match(await cli('check docs --json', { onStderr }), {
    code: 0,
    json: { ok: true },
    stderr: /^Checking docs… \d+ s\n.*reads may not show it yet/,
  });
});
