import { createCredential, secretOf } from '../../client/credentials.js';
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
  await lead.api.post('/teams/{team}/servers', { team, body: { slug, url, ...settings } });
  return lead.api.post('/servers/{slug}/publish', { slug, body: {} });
}

async function approvePending({ api }: Actor, slug: string) {
  const capabilities = (await api.list('/servers/{slug}/capabilities', { slug }))
    .filter(({ status }) => status === 'new' || status === 'changed')
    .map(({ kind, name, fingerprint }) => ({ kind, name, fingerprint }));
  await api.post('/servers/{slug}/approvals', { slug, body: { capabilities } });
}

async function supportAgent({ admin, url }: Stage, lead: Actor) {
  const servers = ['tickets', 'deploys', 'wiki'].map((slug) => ({ slug }));
  const gateway = { slug: 'helpdesk', name: 'Help desk', servers, grants: [{ team: 'support' }] };
  await admin.api.post('/gateways', { body: { ...gateway, portable: true } });
  const team = 'support';
  const body = { name: 'Triage agent' };
  const { id } = await lead.api.post('/teams/{team}/service-accounts', { team, body });
  const made = await createCredential(lead.api, 'key', { name: 'Live' }, { team, id });
  return connectAgent(`${url}/mcp/helpdesk`, secretOf(made));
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
    await admin.api.post('/servers/{slug}/approve', { slug, body: { digest } });
  }
  await submit(stage, support, 'billing', BILLING);
  // The admin joins a team, so that whoever explores can also try what a team does.
  await admin.api.put('/teams/{team}/members/{id}', {
    team: 'support',
    id: admin.id,
    body: { role: 'admin' },
  });

  const agent = await supportAgent(stage, support);
  async function release(next: Release) {
    await work(agent);
    await operations.api.post('/servers/{slug}/checks', { slug: 'deploys' });
    samples.deploy('tickets', next);
    await support.api.post('/servers/{slug}/refresh', { slug: 'tickets' });
  }
  try {
    for (const next of TICKETS.approved) {
      await release(next);
      await approvePending(admin, 'tickets');
    }
    await release(TICKETS.pending);
    samples.takeDown('deploys');
    await operations.api.post('/servers/{slug}/checks', { slug: 'deploys' });
    await work(agent);
  } finally {
    await agent.close();
  }
}
