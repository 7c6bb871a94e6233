import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { eventually } from '../support/eventually.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startLedger, startReplica } from '../support/ledger.js';

/**
 * Publishes the server at `url`, and serves it on a gateway of one replica, or of two with
 * TEST_DATABASE_URL. Each `transport()` sends its messages to the replicas in turn.
 */
export async function startGateway(t, slug, url, allowed = {}, settings = {}) {
  const ledger = await startLedger(undefined, settings);
  const others = process.env.TEST_DATABASE_URL ? [await startReplica(ledger.settings)] : [];
  t.teardown(async () => {
    await Promise.all(others.map((replica) => replica.close()));
    await ledger.remove();
  });
  await ledger.publish(slug, { url }, allowed);
  const { key } = await ledger.gateway(slug);
  const urls = [ledger, ...others].map((replica) => `${replica.url}/mcp/${slug}`);
  for (const each of urls) {
    const listed = () => gatewayClient(each, key).rpc('tools/list');
    await eventually('the replica serves it', async () => (await listed()).result?.tools.length);
  }

  function transport() {
    let sent = 0;
    return new StreamableHTTPClientTransport(new URL(urls[0]), {
      requestInit: { headers: { authorization: `Bearer ${key}` } },
      fetch: (first, init) =>
        fetch(init.method === 'POST' ? urls[sent++ % urls.length] : first, init),
    });
  }
  return { slug, transport };
}
