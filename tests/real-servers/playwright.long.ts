import { Client } from '@modelcontextprotocol/client';
import t from 'tap';
import { executablePath, FLAGS, requireBrowser } from '../support/console.js';
import { eventually } from '../support/eventually.js';
import { serveOnLoopback } from '../support/loopback.js';
import { scratchFiles } from '../support/scratch-files.js';
import { compareRuns, overHttp } from './differential.js';
import { startGateway } from './gateway.js';
import { startServerProcess } from './server-process.js';

requireBrowser();

const PAGE = `<!doctype html><title>Counter</title><link rel="icon" href="data:,">
  <h1>Clicks: <span id="clicks">0</span></h1>
  <button onclick="clicks.textContent++">Add one</button>`;
const FILE_TIME = /(?<=page-)\d{4}-[\dT-]+Z/g;

/** Resolves once the server has dropped a new session that answered its first ping and no other. */
async function untilSilentSessionEnds(url) {
  const client = new Client({ name: 'silent', version: '1' });
  let pings = 0;
  client.setRequestHandler('ping', () => (++pings === 1 ? {} : new Promise(() => {})));
  await client.connect(overHttp(url));
  try {
    await client.callTool({ name: 'browser_close', arguments: {} });
    await eventually('a ping goes unanswered', () => pings > 1);
    const isGone = () =>
      client.ping().then(
        () => false,
        ({ message }) => /Session not found/.test(message),
      );
    await eventually('the silent session is dropped', isGone);
  } finally {
    await client.close();
  }
}

t.test(
  'Playwright keeps a page for each client through a gateway, as it does directly',
  async (t) => {
    const site = await serveOnLoopback((_, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE),
    );
    t.teardown(site.close);
    const config = JSON.stringify({ browser: { launchOptions: { args: FLAGS } } });
    const url = await startServerProcess(t, '@playwright/mcp/cli.js', [
      '--headless',
      '--isolated',
      '--no-sandbox',
      '--port=0',
      '--host=127.0.0.1',
      `--executable-path=${executablePath}`,
      `--allowed-origins=${site.origin}`,
      `--config=${scratchFiles(t)('config.json', config)}`,
    ]);
    const gateway = await startGateway(t, 'playwright', url, { session: 'per_client' });

    async function script({ list, call }) {
      await list('tools');
      await call('navigate', 'browser_navigate', { url: site.origin });
      const { content } = await call('first snapshot', 'browser_snapshot');
      const [, target] = /button "Add one" \[ref=(\w+)\]/.exec(content[0].text);
      await call('click', 'browser_click', { element: 'The button', target });
      await untilSilentSessionEnds(url);
      await call('later click', 'browser_click', { element: 'The button', target });
      const last = await call('last snapshot', 'browser_snapshot');
      t.match(last.content[0].text, 'Clicks: 2', 'the page outlasts a session that ignores pings');
    }

    await compareRuns(t, {
      script,
      direct: overHttp(url),
      gateway,
      varying: [FILE_TIME],
      atOnce: true,
    });
  },
);
