import { statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { createTestBrowser, openLink, textOf } from '../support/browser.js';
import { runCli } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { apiClient, TEAM } from '../support/ledger.js';
import { spawnServe } from '../support/serve-process.js';
import { freshStorage } from '../support/storage.js';

const storage = await freshStorage(t, { serverUrl: '' });

function serve(t, settings = {}) {
  const run = spawnServe({ ...storage, ...settings });
  t.teardown(() => run.child.kill('SIGKILL'));
  return run;
}

t.test('wrong settings are named, without a stack or their values', async (t) => {
  const run = serve(t, { PORT: 'eighty', ENCRYPTION_KEY: 'too-short-a-key' });
  t.same(await run.ended, [1, null]);
  t.match(run.stderr, /PORT must be .*\sENCRYPTION_KEY must be .*\n$/);
  t.notMatch(run.stderr, 'too-short');
});

t.test('the process prints a token once, survives a kill, and stops gracefully', async (t) => {
  const first = serve(t);
  const url = await first.address();
  const [token] = await eventually('the token', () => /mlt_[\w-]{43}/.exec(first.stdout));
  const client = apiClient(url, token);
  const [link] = /\S+#mll_\S+/.exec(first.stdout);
  const onHost = await runCli('sign-in-link --host', { env: { ...storage, APP_URL: url } });
  for (const each of [link, onHost.stdout]) {
    t.match(textOf(await openLink(createTestBrowser(), each)), 'signs you in as First admin');
  }
  t.notMatch(first.stderr, 'mll_');
  const fixture = await startFixture(t, { tools: [tool('a'), tool('b')] });
  await client.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  await client.publish('calc', fixture);
  t.equal(statSync(join(storage.DATA_DIR, 'encryption.key')).mode & 0o777, 0o600);

  const { port: PORT } = new URL(url);
  for (const [settings, message] of [
    [{ PORT }, /Change HOST or PORT/],
    [{}, /DATA_DIR/],
  ]) {
    const rival = serve(t, settings);
    t.same(await rival.ended, [1, null]);
    t.match(rival.stderr, message);
  }

  fixture.tools[0].title = 'Changed';
  await client.refresh('calc');
  first.child.kill('SIGKILL');
  await first.ended;
  t.notMatch(first.stderr, token);
  t.match(JSON.parse(first.stderr.split('\n').find((line) => line.includes('"/api/v1/teams"'))), {
    method: 'POST',
    status: 201,
    reqId: String,
  });

  const second = serve(t, { PORT, HEALTH_CHECK_INTERVAL: '0' });
  await second.address();
  t.notMatch(second.stdout, 'mlt_');
  const [fresh] = await eventually('a fresh link', () => /\S+#mll_\S+/.exec(second.stdout));
  const browser = createTestBrowser();
  await browser.submit(await openLink(browser, fresh), {}, { until: url });
  t.equal((await browser.api(url, 'GET', '/me')).status, 200);
  t.match(textOf(await openLink(browser, link)), 'already used', 'the first link went with it');
  t.match(await client.list('/catalog'), { length: 1, 0: { name: 'b' } });

  let held;
  fixture.intercept = (sent) => sent.method === 'tools/list' && (held = sent);
  const refreshing = client.refresh('calc');
  await eventually('the refresh is under way', () => held);
  second.child.kill('SIGTERM');
  await eventually('it takes no more', () =>
    fetch(`${url}/healthz`).then(
      () => false,
      () => true,
    ),
  );
  held.reply({ tools: [] });
  t.match(await refreshing, { ok: true, gone: 2 });
  t.same(await second.ended, [0, null]);
});
