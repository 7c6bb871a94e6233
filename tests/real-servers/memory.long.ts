import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import t from 'tap';
import { BRIDGE_KEY, startBridge } from '../support/bridge.js';
import { scratchFiles } from '../support/scratch-files.js';
import { compareRuns } from './differential.js';
import { startGateway } from './gateway.js';
import { installed } from './server-process.js';

const SERVER = installed('@modelcontextprotocol/server-memory/dist/index.js');
const ENTITIES = [
  { name: 'Zoë', entityType: 'person', observations: ['Writes "quotes"\nand lines', '日本語 🙂'] },
  { name: 'Ledger', entityType: 'project', observations: [] },
];

t.test('server-memory answers through the bridge and a gateway as it does on stdio', async (t) => {
  const file = scratchFiles(t);
  const { url } = await startBridge(t, {
    command: [process.execPath, SERVER],
    env: { MEMORY_FILE_PATH: file('bridged.jsonl') },
  });
  const gateway = await startGateway(
    t,
    'memory',
    url,
    { auth: { mode: 'header', name: 'X-Bridge-Key', value: BRIDGE_KEY } },
    { ALLOW_LOOPBACK_SERVERS: 'false', ALLOW_LOOPBACK_PORTS: new URL(url).port },
  );
  // The transport adds variables of the test's own, which `env -i` clears.
  const direct = new StdioClientTransport({
    command: 'env',
    args: ['-i', `MEMORY_FILE_PATH=${file('direct.jsonl')}`, process.execPath, SERVER],
    stderr: 'ignore',
  });

  async function script({ list, call, send }) {
    await list('tools');
    const [{ uri }] = await list('resources');
    await list('resourceTemplates');
    await call('create', 'create_entities', { entities: ENTITIES });
    const relations = [{ from: 'Zoë', to: 'Ledger', relationType: 'works on' }];
    await call('relate', 'create_relations', { relations });
    const found = await call('search', 'search_nodes', { query: '日本語' });
    t.strictSame(found.structuredContent.entities, [ENTITIES[0]], 'it finds what it was told');
    await call('graph', 'read_graph');
    await send('graph as a resource', 'resources/read', { uri });
    const observations = [{ entityName: 'Nobody', contents: ['Is missing'] }];
    await call('failure', 'add_observations', { observations });
    await call('bad arguments', 'open_nodes', { names: 7 });
    await call('delete', 'delete_entities', { entityNames: ENTITIES.map(({ name }) => name) });
    await call('empty graph', 'read_graph');
  }

  await compareRuns(t, { script, direct, gateway });
});
