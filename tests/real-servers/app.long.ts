import { getToolUiResourceUri } from '@modelcontextprotocol/ext-apps/app-bridge';
import { chromium } from 'playwright-core';
import t from 'tap';
import { button, executablePath, FLAGS, requireBrowser } from '../support/console.js';
import { eventually } from '../support/eventually.js';
import { showApp } from './app-host.js';
import { compareRuns, overHttp } from './differential.js';
import { startGateway } from './gateway.js';
import { startServerProcess } from './server-process.js';

requireBrowser();

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

t.test(
  "an App's page renders and calls its tool through a gateway, as it does directly",
  async (t) => {
    const url = await startServerProcess(
      t,
      '@modelcontextprotocol/server-basic-vanillajs/dist/index.js',
    );
    const gateway = await startGateway(t, 'app', url, { apps: true });
    const browser = await chromium.launch({ executablePath, args: FLAGS });
    t.teardown(() => browser.close());

    async function script({ client, list, call, send, note }) {
      const [tool] = await list('tools');
      await list('resources');
      const { contents } = await send('page', 'resources/read', {
        uri: getToolUiResourceUri(tool),
      });
      const result = await call('time', 'get-time');
      const { time } = result.structuredContent;

      const page = await browser.newPage();
      const { bridge, app } = await showApp(page, client, contents[0].text);
      await bridge.sendToolResult(result);
      await app.getByText(time).waitFor();
      await button(app, 'Get Server Time').click();
      const shown = await eventually('the page shows something else', async () => {
        const text = await app.locator('#server-time').textContent();
        return text !== time && text;
      });
      t.ok(Date.parse(shown) > Date.parse(time), `a click gets a later time: ${shown}`);
      note('rendered', await app.locator('body').ariaSnapshot());
      await page.close();
    }

    await compareRuns(t, { script, direct: overHttp(url), gateway, varying: [TIME] });
  },
);
