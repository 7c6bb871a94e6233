import { capabilityKey, type CapabilityRef } from '../capability/capability.js';
import { previous } from '../changes.js';
import type { AuditNote } from '../events.js';
import { meaningOf, type Meaning } from './capability-state.js';
import type { ServerEvent } from './events.js';
import type { Server, ServerState } from './server.js';

const ACTIONS: Record<Meaning, string> = {
  ServerRegistered: 'server.register',
  SettingsChanged: 'server.update',
  ServerDeleted: 'server.delete',
  ReaderChanged: 'server.authorize',
  EveryoneSignedOut: 'server.sign_out',
  CapabilityAdded: 'capability.add',
  CapabilityChanged: 'capability.change',
  CapabilityGone: 'capability.gone',
  CapabilitiesOutdated: 'capability.outdate',
  CapabilitiesRejudged: 'capability.rejudge',
  RefreshCompleted: 'server.refresh',
  RefreshFailed: 'server.refresh',
  PublicationRequested: 'server.publish',
  ServerApproved: 'server.approve',
  ServerRejected: 'server.reject',
  ServerWithdrawn: 'server.withdraw',
  ServerReturnedToReview: 'server.return_to_review',
  CapabilitiesApproved: 'capability.approve',
  ChangeRejected: 'capability.reject',
};

function before(event: ServerEvent, server: Server, { capabilities }: ServerState): unknown {
  const stateOf = (ref: CapabilityRef) => capabilities.get(capabilityKey(ref));
  switch (event.type) {
    case 'SettingsChanged':
      return previous(server, event.data);
    case 'ServerDeleted':
      return { name: server.name, url: server.url, status: server.status };
    case 'ReaderChanged':
    case 'EveryoneSignedOut':
      return { reader: server.reader ?? null };
    case 'CapabilityChanged':
    case 'CapabilityGone':
    case 'ChangeRejected': {
      const { fingerprint, approved = null, invalid } = stateOf(event.data) ?? {};
      return { fingerprint, approved, ...(invalid !== undefined && { invalid }) };
    }
    case 'CapabilitiesApproved':
      return { approved: event.data.capabilities.map((ref) => stateOf(ref)?.approved ?? null) };
    case 'PublicationRequested':
    case 'ServerApproved':
    case 'ServerRejected':
    case 'ServerWithdrawn':
    case 'ServerReturnedToReview':
      return { status: server.status };
    case 'ServerRegistered':
    case 'CapabilityAdded':
    case 'CapabilitiesOutdated':
    case 'RefreshCompleted':
    case 'RefreshFailed':
      return undefined;
  }
}

export function auditServer(event: ServerEvent, state: ServerState): AuditNote | undefined {
  const note = (id: string, slug: string, team: string) => ({
    action: ACTIONS[meaningOf(event)],
    target: { type: 'server', id, slug },
    team,
    server: slug,
  });
  if (event.type === 'ServerRegistered') {
    return note(event.data.serverId, event.data.slug, event.data.team);
  }
  const { server } = state;
  return (
    server && { ...note(server.id, server.slug, server.team), before: before(event, server, state) }
  );
}
