import { capabilityKey, type Listed } from '../capability/capability.js';
import type { ServerEvent } from './events.js';

export interface Capability extends Listed {
  readonly gone: boolean;
  /** The fingerprint last approved. It outlasts a change, but not being gone. */
  readonly approved?: string | undefined;
  /** Set once it has gone while it had an approval. */
  readonly wasApproved?: true | undefined;
  /** How often the definition has changed or returned since it was approved or first listed. */
  readonly changes: number;
  /** The latest rejected change. It applies whenever that fingerprint is the listed one. */
  readonly rejection?: { readonly fingerprint: string; readonly note: string } | undefined;
}

export const CAPABILITY_STATUSES = ['approved', 'changed', 'new', 'gone'] as const;
export type CapabilityStatus = (typeof CAPABILITY_STATUSES)[number];

export function capabilityStatus({ gone, approved, fingerprint }: Capability): CapabilityStatus {
  if (gone) return 'gone';
  if (approved === undefined) return 'new';
  return approved === fingerprint ? 'approved' : 'changed';
}

export const awaitsApproval = (capability: Capability) =>
  !capability.gone && capability.approved !== capability.fingerprint;

/** The keys of the capabilities that `event` bears on. */
export function capabilitiesTouched(event: ServerEvent): readonly string[] | 'all' {
  switch (event.type) {
    case 'CapabilityAdded':
    case 'CapabilityChanged':
    case 'CapabilityGone':
    case 'ChangeRejected':
      return [capabilityKey(event.data)];
    case 'CapabilitiesApproved':
      return event.data.capabilities.map(capabilityKey);
    case 'ServerApproved':
      return 'all';
    default:
      return [];
  }
}

/** The state of a capability after an event that touches it. */
export function evolveCapability(
  capability: Capability | undefined,
  event: ServerEvent,
): Capability | undefined {
  if (event.type === 'CapabilityAdded') {
    const changes = capability ? capability.changes + 1 : 0;
    const { rejection, wasApproved } = capability ?? {};
    return { ...event.data, gone: false, changes, rejection, wasApproved };
  }
  if (capability === undefined || capability.gone) return capability;
  switch (event.type) {
    case 'CapabilityChanged': {
      const { fingerprint, invalid } = event.data;
      return { ...capability, fingerprint, invalid, changes: capability.changes + 1 };
    }
    case 'CapabilityGone': {
      const wasApproved = capability.approved === undefined ? capability.wasApproved : true;
      return { ...capability, gone: true, approved: undefined, wasApproved };
    }
    case 'ServerApproved':
    case 'CapabilitiesApproved':
      return { ...capability, approved: capability.fingerprint, changes: 0, rejection: undefined };
    case 'ChangeRejected': {
      const { fingerprint, note } = event.data;
      return { ...capability, rejection: { fingerprint, note } };
    }
    default:
      return capability;
  }
}
