import type { CapabilityKind } from '../capability/capability.js';
import type { ServerEvent } from '../server/events.js';
import type { AuditEntry } from './leaf.js';

export interface Approved {
  readonly fingerprint: string;
  /** Absent when the whole server was approved. */
  readonly kind?: CapabilityKind;
}

/** What an entry approves of the server that is its target. Leaves are never upcast. */
export function approvedBy({ event: { type }, after: data }: AuditEntry): readonly Approved[] {
  const event = { type, data } as ServerEvent;
  if (event.type === 'CapabilitiesApproved') return event.data.capabilities;
  if (event.type !== 'ServerApproved') return [];
  return event.data.fingerprints.map((fingerprint) => ({ fingerprint }));
}
