// A host for MCP Apps: the page is in a sandboxed frame, and the SDK's bridge is in this process.
import { AppBridge } from '@modelcontextprotocol/ext-apps/app-bridge';

const HOST = `<iframe sandbox="allow-scripts" width="800" height="800"></iframe>
  <script>addEventListener('message', ({ data }) => toBridge(data))</script>`;

/** Shows `html` in `page`. The bridge passes the App's requests to `client` by itself. */
export async function showApp(page, client, html) {
  const transport = {
    async start() {},
    async close() {},
    send: (message) => page.evaluate((data) => frames[0].postMessage(data, '*'), message),
  };
  const bridge = new AppBridge(client, { name: 'host', version: '1' }, { serverTools: {} });
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(transport);
  await page.exposeFunction('toBridge', (message) => transport.onmessage(message));
  await page.setContent(HOST);
  await page.locator('iframe').evaluate((frame, text) => (frame.srcdoc = text), html);
  await initialized;
  return { bridge, app: page.frameLocator('iframe') };
}
