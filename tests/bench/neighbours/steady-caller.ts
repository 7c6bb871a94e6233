// A process with a server of its own, which it calls through a gateway at a fixed pace. It never
// waits for one answer before the next call, so a stall of the gateway is seen at its full length.
import { startFixture, tool } from '../../support/fixture-server.js';
import { gatewayClient } from '../../support/gateway-client.js';

const EVERY_MS = 40;
const PATIENCE_MS = 30_000;

const server = await startFixture(undefined, { tools: [tool('echo')] });
let calls = [];

async function call(client) {
  const started = performance.now();
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const answer = await client
    .rpc('tools/call', { name: 'steady__echo' }, {}, { signal })
    .catch((error) => ({ text: String(error.cause ?? error) }));
  server.requests.length = 0;
  const isRight = answer.result?.content[0].text === 'called echo';
  return { ms: performance.now() - started, failure: isRight ? undefined : answer.text || 'Cut' };
}

process.on('message', async ({ url, key }) => {
  if (url) setInterval(() => calls.push(call(gatewayClient(url, key))), EVERY_MS);
  const made = calls;
  calls = [];
  process.send(await Promise.all(made));
});
process.on('disconnect', () => process.exit());
process.send(server.url);
