import { hash } from 'node:crypto';
import { canonical } from '../canonical.js';
import type { Listed } from '../capability/capability.js';
import { reviewedAllowances } from './allowances.js';
import type { Rejection } from './capability-state.js';
import type { Server } from './server.js';
import { reviewedAuth } from './settings.js';

/** Names all that approving a server approves: URL, authentication, allowances and definitions. */
export function serverDigest(
  server: Server,
  listed: Iterable<Pick<Listed, 'kind' | 'fingerprint'>>,
): string {
  const fingerprints = Array.from(listed, ({ kind, fingerprint }) => `${kind}:${fingerprint}`);
  const reviewed = { serverId: server.id, url: server.url, auth: reviewedAuth(server) };
  const allowed = reviewedAllowances(server);
  return hash('sha256', canonical({ ...reviewed, ...allowed, fingerprints: fingerprints.sort() }));
}

export const releaseRejectionId = (release: string, rejection: Omit<Rejection, 'fingerprint'>) =>
  hash('sha256', canonical({ release, ...rejection }));

/** Names one rejection. Rejecting the same text again makes another. */
export const rejectionId = (rejection: Rejection) => hash('sha256', canonical(rejection));
