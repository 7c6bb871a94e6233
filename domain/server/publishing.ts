import type { PublishingPolicy } from '../access/platform.js';
import { conflict } from '../refusal.js';
import { isRejected, isUndecided } from './capability-state.js';
import { serverDigest } from './digest.js';
import type { ServerEvent } from './events.js';
import { requireEnabled } from './registering.js';
import type { Registered, Server } from './server.js';

/** `what` names the capabilities that have changed, if the decision was on some. */
export const movedOn = (what?: string, details?: Record<string, unknown>) =>
  conflict(
    'changed_since_review',
    `The server has changed since you reviewed it${what ? ` (${what})` : ''}, so nothing was ` +
      'decided. Review it again.',
    details,
  );

export const wrongStatus = (server: Server, code: string, wanted: string) =>
  conflict(code, `The server "${server.slug}" is ${server.status}, and must be ${wanted}.`);

function requirePublishable(server: Server) {
  requireEnabled(server);
  if (server.readAt === undefined) {
    throw conflict('not_read', `The server "${server.slug}" has not been read. Refresh it first.`);
  }
}

/** An approval of all that is listed, but for what is rejected. */
function approval({ server, capabilities }: Registered, reviewed?: string): ServerEvent {
  const listed = [...capabilities.values()];
  const digest = serverDigest(server, listed);
  if (reviewed !== undefined && reviewed !== digest) throw movedOn();
  // The event names no kinds, so the same text under another kind is left out too.
  const rejected = new Set(listed.filter(isRejected).map(({ fingerprint }) => fingerprint));
  const fingerprints = listed
    .map(({ fingerprint }) => fingerprint)
    .filter((fingerprint) => !rejected.has(fingerprint))
    .sort();
  const leftOut = listed.length - fingerprints.length;
  return {
    type: 'ServerApproved',
    data: { digest, fingerprints, ...(leftOut > 0 && { leftOut }) },
  };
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
  if (server.status === 'published' && ![...capabilities.values()].some(isUndecided)) return [];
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
