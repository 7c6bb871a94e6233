import { path } from '../api-client.js';
import type { Capability, Server } from '../servers/server-lines.js';
import { connectAgent, type Agent } from './agent.js';
import { BILLING, DEPLOYS } from './samples/others.js';
import type { Release } from './samples/release.js';
import { TICKETS } from './samples/tickets.js';
import type { Actor, Stage } from './stage.js';

const WORK = [
  ['tickets__search_tickets', { query: 'password' }],
  ['tickets__get_ticket', { ticket: '4102' }],
  ['tickets__get_ticket', { ticket: '4117' }],
  ['tickets__add_comment', { ticket: '4102', body: 'Sent a reset link.' }],
  ['deploys__get_status', { service: 'accounts' }],
  ['wiki__read_page', { page: 'Password resets' }],
] as const;

const SERVERS = {
  tickets: { team: 'support', name: 'Tickets', description: "The help desk's tickets." },
  billing: { team: 'support', name: 'Billing', description: 'Invoices and refunds.' },
  deploys: { team: 'operations', name: 'Deploys', description: 'Releases of our services.' },
};

async function submit(stage: Stage, lead: Actor, slug: keyof typeof SERVERS, release: Release) {
  const { team, ...settings } = SERVERS[slug];
  const url = stage.samples.deploy(slug, release);
  await lead.api.post(path`/teams/${team}/servers`, { slug, url, ...settings });
  return lead.api.post<Server>(path`/servers/${slug}/publish`);
}

async function approvePending({ api }: Actor, slug: string) {
  const capabilities = (await api.list<Capability>(path`/servers/${slug}/capabilities`))
    .filter(({ status }) => status === 'new' || status === 'changed')
    .map(({ kind, name, fingerprint }) => ({ kind, name, fingerprint }));
  await api.post(path`/servers/${slug}/approvals`, { capabilities });
}

async function supportAgent({ admin, url }: Stage, lead: Actor) {
  const servers = ['tickets', 'deploys', 'wiki'].map((slug) => ({ slug }));
  const gateway = { slug: 'helpdesk', name: 'Help desk', servers, grants: [{ team: 'support' }] };
  await admin.api.post('/gateways', gateway);
  const accounts = '/teams/support/service-accounts';
  const { id } = await lead.api.post<{ id: string }>(accounts, { name: 'Triage agent' });
  const { key } = await lead.api.post<{ key: string }>(`${accounts}/${id}/keys`, { name: 'Live' });
  return connectAgent(`${url}/mcp/helpdesk`, key);
}

async function work(agent: Agent) {
  for (const [name, args] of WORK) await agent.call(name, args);
}

/** More teams, releases, calls and an outage, with reviews left for whoever explores. */
export async function addHistory(stage: Stage) {
  const { admin, samples } = stage;
  const support = await stage.owner('support', 'Support');
  const operations = await stage.owner('operations', 'Operations');
  for (const { slug, digest } of [
    await submit(stage, support, 'tickets', TICKETS.first),
    await submit(stage, operations, 'deploys', DEPLOYS),
  ]) {
    await admin.api.post(path`/servers/${slug}/approve`, { digest });
  }
  await submit(stage, support, 'billing', BILLING);
  // So that whoever explores can also try what a team does.
  await admin.api.put(path`/teams/support/members/${admin.id}`, { role: 'admin' });

  const agent = await supportAgent(stage, support);
  async function release(next: Release) {
    await work(agent);
    await operations.api.post('/servers/deploys/checks');
    samples.deploy('tickets', next);
    await support.api.post('/servers/tickets/refresh');
  }
  try {
    for (const next of TICKETS.approved) {
      await release(next);
      await approvePending(admin, 'tickets');
    }
    await release(TICKETS.pending);
    samples.takeDown('deploys');
    await operations.api.post('/servers/deploys/checks');
    await work(agent);
  } finally {
    await agent.close();
  }
}
