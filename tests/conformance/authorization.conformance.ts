// The suite's authorization server scenarios, against the OAuth server for MCP clients.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { signedInBrowser } from '../support/browser.js';
import { registeredClient } from '../support/client-sign-in.js';
import { startLedger, TEAM } from '../support/ledger.js';
import { serveOnLoopback } from '../support/loopback.js';

const ledger = await startLedger(undefined);
try {
  const { url } = ledger;
  await ledger.api('POST', '/gateways', { slug: 'main', name: 'Main', team: TEAM, servers: [] });
  const client = await registeredClient(url, 'main', {
    redirect_uris: ['http://127.0.0.1/callback'],
  });
  const browser = await signedInBrowser(ledger);
  // The suite must be told the port of its callback, so a free one is found first.
  const spare = await serveOnLoopback(undefined);
  await spare.close();
  const options = {
    '--url': url,
    '--client-id': client.id,
    '--resource': `${url}/mcp/main`,
    '--port': new URL(spare.origin).port,
  };
  const suite = spawn(
    process.execPath,
    [join(import.meta.dirname, 'suite.js'), 'authorization', ...Object.entries(options).flat()],
    { stdio: ['ignore', 'pipe', 'inherit'] },
  );
  const ended = once(suite, 'close');
  let hasConsented = false;
  for await (const line of createInterface(suite.stdout)) {
    console.log(line);
    if (!line.startsWith(`${url}/oauth/authorize?`)) continue;
    await browser.submit(await browser.open(line), { decision: 'allow' });
    hasConsented = true;
  }
  // The suite also exits with 0 when it skips the grant.
  process.exitCode = (await ended)[0] === 0 && hasConsented ? 0 : 1;
} finally {
  await ledger.remove();
}
