// What 10,000 idle sessions at a server add to the resident memory of a gateway's process.
import { equal } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { concurrently } from '../../application/concurrently.js';
import { gatewayClient } from '../support/gateway-client.js';
import { TEAM } from '../support/ledger.js';
import { startServeProcess } from '../support/serve-process.js';
import { createStorage } from '../support/storage.js';
import { isIsolated, rerunIsolated } from './gateway/isolation.js';
import { startUpstream } from './gateway/ours.js';
import { atMost } from './report.js';

const SESSIONS = 10_000;
const AT_ONCE = 16;
const SETTLE_MS = 5000;
const MB = 1e6;

if (!isIsolated) rerunIsolated();

async function measure(slug) {
  const { origin: upstream } = await startUpstream();
  const { settings } = await createStorage();
  const names = [
    'RATE_LIMIT_PER_KEY',
    'RATE_LIMIT_PER_PERSON',
    'MAX_SESSIONS_PER_CALLER',
    'MAX_SESSIONS_PER_SERVER',
  ];
  const all = { ...settings, ...Object.fromEntries(names.map((name) => [name, '1000000'])) };
  const ledger = await startServeProcess(all);
  await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  await ledger.publish(slug, { url: `${upstream}/${slug}/1` }, { session: 'per_client' });
  const { key } = await ledger.gateway(slug);
  const gateway = await startServeProcess(all, ['--role', 'gateway']);
  const client = gatewayClient(`${gateway.url}/mcp/${slug}`, key);

  async function residentAfter(sessionOf) {
    const numbers = Array.from({ length: SESSIONS }, (_, number) => number);
    await concurrently(numbers, AT_ONCE, async (number) => {
      const headers = { 'mcp-session-id': sessionOf(number) };
      const { result, text } = await client.call(`${slug}__echo`, { text: `${number}` }, headers);
      equal(result?.content[0].text, `${number}`, text);
    });
    await sleep(SETTLE_MS);
    return gateway.memory().now / MB;
  }
  // As many calls in one session bring the heap to its working size.
  const before = await residentAfter(() => 'one');
  const after = await residentAfter((number) => `client-${number}`);
  const { handshakes, streams } = await (await fetch(`${upstream}/counts`)).json();
  equal(handshakes, SESSIONS + 1, 'Not every session had one handshake');
  console.log(
    `${slug}: ${before.toFixed()} MB, then ${after.toFixed()} MB with ${streams} streams open`,
  );
  await Promise.all([gateway.stop(), ledger.stop()]);
  return after - before;
}

atMost(`${SESSIONS} idle sessions`, await measure('kept'), 100, ' MB');
const pinged = await measure('pinging');
console.log(
  `The same at a server that pings, so that every stream stays open: ${pinged.toFixed()} MB`,
);
process.exit();
