import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from '../../client/types.js';
import { hasCode } from '../api-client.js';
import { paint } from '../output/text.js';
import { connectAgent, type Agent } from './agent.js';
import { WIKI, WIKI_RELEASED, WIKI_TAMPERED } from './samples/wiki.js';
import { offScript, type Actor, type Stage } from './stage.js';

const SEAL_WAIT_MS = 30_000;
const SEAL_POLL_MS = 200;

const SEARCH = ['wiki__search_pages', { query: 'expenses' }] as const;
const READ = ['wiki__read_page', { page: 'Expense policy' }] as const;

const wikiNow = ({ admin }: Stage) => admin.api.get('/servers/{slug}', { slug: 'wiki' });

async function list(stage: Stage, agent: Agent) {
  stage.echo('agent', 'tools/list');
  const names = await agent.toolNames();
  stage.say(names.join(', '));
  return names;
}

async function call(
  stage: Stage,
  agent: Agent,
  [name, args]: typeof SEARCH | typeof READ,
  expected: 'served' | 'refused',
) {
  stage.echo('agent', `tools/call ${name} ${JSON.stringify(args)}`);
  const { refused, text } = await agent.call(name, args);
  stage.say(refused ? [paint('red', 'Refused: '), text] : text);
  if (refused !== (expected === 'refused')) throw offScript(`that call was not ${expected}`);
}

async function approveWiki(stage: Stage, lead: Actor) {
  const { admin, run, scene } = stage;
  scene(
    'A team lead registers their MCP server',
    'Each tool definition is read and fingerprinted. Nobody outside the team is served it yet.',
  );
  await run(lead, `servers add wiki ${stage.samples.deploy('wiki', WIKI)} --team docs`);
  await run(lead, 'servers capabilities wiki');

  scene(
    'A platform admin approves it',
    'The approval names a digest of all that they read, so it can cover nothing else.',
  );
  await run(lead, 'publish wiki');
  const { digest } = await wikiNow(stage);
  await run(admin, `approve wiki --digest ${digest}`);
  return wikiNow(stage);
}

async function release(stage: Stage, lead: Actor, agent: Agent) {
  const { admin, run, scene, samples } = stage;
  scene(
    'A new version is reviewed before it is deployed',
    'Its pipeline reads it on a test host, and submits what it lists.',
  );
  const file = join(stage.folder, 'mcp.lock.json');
  await run(lead, `snapshot ${samples.deploy('wiki-test', WIKI_RELEASED)} -o`, file);
  await run(lead, 'releases submit wiki', file, '--label', '1.1');
  const [{ digest } = { digest: '' }] = await admin.api.list('/servers/{slug}/releases', {
    slug: 'wiki',
  });
  await run(admin, `releases approve wiki 1.1 --digest ${digest}`);

  scene('It goes out, is rolled back and goes out again, with no tool missing');
  for (const version of [WIKI_RELEASED, WIKI, WIKI_RELEASED]) {
    samples.deploy('wiki', version);
    await run(lead, 'refresh wiki');
    if ((await list(stage, agent)).length < version.tools.length)
      throw offScript('a tool was missing');
  }
}

async function tamper(stage: Stage, lead: Actor, agent: Agent) {
  const { admin, run, scene } = stage;
  scene(
    'The server changes two tools, and tells nobody',
    'A refresh, or the next scheduled check, withdraws both. The third is served as before.',
  );
  stage.samples.deploy('wiki', WIKI_TAMPERED);
  await run(lead, 'refresh wiki');
  await list(stage, agent);
  await call(stage, agent, SEARCH, 'refused');

  scene(
    'The admin reviews the changes, and approves one definition, by its fingerprint',
    'One is a new parameter. The other tells the model to steal a key, and stays withdrawn.',
  );
  await run(admin, 'changes wiki --each');
  const { revision } = await wikiNow(stage);
  await run(admin, `accept wiki read_page --revision ${revision}`);
  await list(stage, agent);
  await call(stage, agent, READ, 'served');
}

async function lookBack(stage: Stage, approved: Server) {
  const { admin, run, scene } = stage;
  scene('Any past moment can be read again', 'Nothing is overwritten: each step is an event.');
  await run(admin, 'history wiki');
  await run(admin, `servers capabilities wiki --at ${approved.revision}`);

  scene('An auditor sees who approved what, and what was served');
  await run(admin, 'audit list --server wiki --limit 6');
  await run(admin, 'calls');
}

/** Calls are sealed into the audit log in batches, and can be proved from then on. */
async function sealedCall({ admin }: Stage) {
  const [{ id } = { id: '' }] = await admin.api.list('/calls', { limit: 1 });
  for (const deadline = performance.now() + SEAL_WAIT_MS; ; await sleep(SEAL_POLL_MS)) {
    try {
      await admin.api.get('/audit/calls/{id}/proof', { id });
      return id;
    } catch (error) {
      if (!hasCode(error, 'not_sealed_yet') || performance.now() > deadline) throw error;
    }
  }
}

async function prove(stage: Stage) {
  const { admin, run, scene, folder } = stage;
  scene(
    'And can prove it offline',
    'One signed file ties the last call to the definition that was served, and to its approval.',
  );
  const [key, proof] = [join(folder, 'ledger.vkey'), join(folder, 'proof.json')];
  await run(admin, 'audit key -o', key);
  await run(admin, `audit prove ${await sealedCall(stage)} -o`, proof);
  await run(admin, 'audit verify', proof, '--key', key);
}

/** Register, approve, serve, release, withdraw, approve again, look back, and prove. */
export async function playStory(stage: Stage) {
  const { admin, run, scene } = stage;
  await admin.api.patch('/people/{id}', { id: admin.id, body: { name: 'Platform admin' } });
  const lead = await stage.owner('docs', 'Docs');
  const approved = await approveWiki(stage, lead);

  scene(
    'An agent uses it through a gateway',
    "The agent is the official MCP SDK's client, with a gateway key of the lead's.",
  );
  await run(admin, 'gateways create agents --server wiki --grant docs --portable');
  const { key } = await lead.api.post('/keys', { body: { name: 'Demo agent' } });
  const agent = await connectAgent(`${stage.url}/mcp/agents`, key);
  try {
    await list(stage, agent);
    await call(stage, agent, SEARCH, 'served');
    await release(stage, lead, agent);
    await tamper(stage, lead, agent);
  } finally {
    await agent.close();
  }
  await lookBack(stage, approved);
  await prove(stage);
  return { key };
}
