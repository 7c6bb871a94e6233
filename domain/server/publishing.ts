import type { PublishingPolicy } from '../access/platform.js';
import { capabilityKey } from '../capability/capability.js';
import { conflict } from '../refusal.js';
import { awaitsApproval, rejectionOf } from './capability-state.js';
import { serverDigest } from './digest.js';
import type { Reviewed, ServerEvent } from './events.js';
import { requireEnabled } from './registering.js';
import type { Registered, Server } from './server.js';

const MAX_STALE_REPORTED = 100;

const movedOn = (details: Record<string, unknown>) =>
  conflict(
    'changed_since_review',
    'The server has changed since you reviewed it, so nothing was decided. Review it again.',
    details,
  );

const wrongStatus = (server: Server, code: string, wanted: string) =>
  conflict(code, `The server "${server.slug}" is ${server.status}, and must be ${wanted}.`);

function requirePublishable(server: Server) {
  requireEnabled(server);
  if (server.readAt === undefined) {
    throw conflict('not_read', `The server "${server.slug}" has not been read. Refresh it first.`);
  }
}

function approval({ server, capabilities }: Registered, reviewed?: string): ServerEvent {
  const digest = serverDigest(server, capabilities.values());
  if (reviewed !== undefined && reviewed !== digest) throw movedOn({});
  const fingerprints = Array.from(capabilities.values(), ({ fingerprint }) => fingerprint).sort();
  return { type: 'ServerApproved', data: { digest, fingerprints } };
}

/** Asks for review or, under self-publish, approves what is listed. */
export function publish(
  state: Registered,
  policy: PublishingPolicy,
  digest?: string,
): ServerEvent[] {
  const { server } = state;
  if (server.status === 'published') return [];
  requirePublishable(server);
  const approved = approval(state, digest);
  if (policy === 'self_publish') return [approved];
  return server.status === 'pending' ? [] : [{ type: 'PublicationRequested', data: {} }];
}

/** Approves the server exactly as the reviewer saw it, or not at all. */
export function approve(state: Registered, digest: string): ServerEvent[] {
  const { server, capabilities } = state;
  const approved = approval(state, digest);
  if (server.status === 'published' && ![...capabilities.values()].some(awaitsApproval)) return [];
  if (server.status !== 'pending') throw wrongStatus(server, 'not_pending', 'waiting for review');
  requirePublishable(server);
  return [approved];
}

export function reject({ server }: Registered, note: string): ServerEvent[] {
  if (server.status === 'rejected' && server.rejectionNote === note) return [];
  if (server.status !== 'pending' && server.status !== 'published') {
    throw wrongStatus(server, 'not_pending', 'published or waiting for review');
  }
  return [{ type: 'ServerRejected', data: { note } }];
}

export const withdraw = ({ server }: Registered): ServerEvent[] =>
  server.status === 'private' ? [] : [{ type: 'ServerWithdrawn', data: {} }];

/** The capabilities that a reviewer names, provided that each is still as they saw it. */
function asReviewed({ server, capabilities }: Registered, reviewed: readonly Reviewed[]) {
  if (server.status !== 'published') throw wrongStatus(server, 'not_published', 'published');
  const stale = reviewed.filter(
    (item) => capabilities.get(capabilityKey(item))?.fingerprint !== item.fingerprint,
  );
  if (stale.length > 0) throw movedOn({ stale: stale.slice(0, MAX_STALE_REPORTED) });
  return [...new Set(reviewed.map(capabilityKey))].flatMap((key) => capabilities.get(key) ?? []);
}

/** Approves exactly what the reviewer saw, or nothing. */
export function approveChanges(state: Registered, reviewed: readonly Reviewed[]): ServerEvent[] {
  const capabilities = asReviewed(state, reviewed)
    .filter(awaitsApproval)
    .map(({ kind, name, fingerprint }) => ({ kind, name, fingerprint }));
  return capabilities.length > 0 ? [{ type: 'CapabilitiesApproved', data: { capabilities } }] : [];
}

/** Tells the team why a change is not approved. It stays unserved, as it already was. */
export function rejectChange(state: Registered, reviewed: Reviewed, note: string): ServerEvent[] {
  const [capability] = asReviewed(state, [reviewed]);
  if (capability === undefined || !awaitsApproval(capability)) {
    throw conflict('not_pending', 'That definition is approved. Reject the server to withdraw it.');
  }
  const { kind, name, fingerprint } = capability;
  if (rejectionOf(capability)?.note === note) return [];
  return [{ type: 'ChangeRejected', data: { kind, name, fingerprint, note } }];
}
