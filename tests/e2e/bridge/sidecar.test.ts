import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import t from 'tap';
import { BRIDGE_KEY, startBridge } from '../../support/bridge.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { apiClient, startReplica, TEAM } from '../../support/ledger.js';
import { scratchFiles } from '../../support/scratch-files.js';
import { createStorage } from '../../support/storage.js';

const MEMORY = import.meta.resolve('@modelcontextprotocol/server-memory/dist/index.js');
const bridge = await startBridge(t, {
  command: [process.execPath, fileURLToPath(MEMORY)],
  env: { MEMORY_FILE_PATH: scratchFiles(t)('memory.jsonl') },
});

t.test('the official client uses a real server through the bridge', async (t) => {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { 'X-Bridge-Key': BRIDGE_KEY } };
  await client.connect(new StreamableHTTPClientTransport(new URL(bridge.url), { requestInit }));
  t.teardown(() => client.close());
  t.ok((await client.listTools()).tools.some(({ name }) => name === 'read_graph'));
  const entities = [{ name: 'Ada', entityType: 'person', observations: [] }];
  const created = await client.callTool({ name: 'create_entities', arguments: { entities } });
  t.strictSame(created.structuredContent, { entities });
});

t.test('a gateway in production reaches the bridge on a listed port, and no other', async (t) => {
  const storage = await createStorage();
  const replica = await startReplica({
    ...storage.settings,
    APP_URL: 'https://ledger.example',
    ALLOW_LOOPBACK_SERVERS: 'false',
    ALLOW_LOOPBACK_PORTS: new URL(bridge.url).port,
  });
  t.teardown(() => replica.close().then(() => storage.remove()));
  const ledger = apiClient(`http://127.0.0.1:${replica.core.port}`, replica.token);
  await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });

  const auth = { mode: 'header', name: 'X-Bridge-Key', value: BRIDGE_KEY };
  await ledger.publish('memory', bridge, { auth });
  const { url, key } = await ledger.gateway('memory');
  const { result } = await gatewayClient(url, key).call('memory__read_graph');
  t.match(result.structuredContent.entities, [{ name: 'Ada' }]);

  const own = { slug: 'own', name: 'own', url };
  const { body } = await ledger.request('POST', `/teams/${TEAM}/servers`, own);
  t.match(body, { code: 'address_not_allowed', detail: /ALLOW_LOOPBACK_PORTS/ });
});
