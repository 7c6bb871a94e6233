import { capabilityKey, type Listed } from '../capability/capability.js';
import type { Reviewed, ServerEvent } from './events.js';

/** Who decided, by id, and when. */
interface Decided {
  readonly by: string;
  readonly at: string;
}

export interface Rejection extends Decided {
  readonly fingerprint: string;
  readonly note: string;
}

export interface Capability extends Listed {
  readonly gone: boolean;
  /** Set while the server is known to list something else, which has not been recorded. */
  readonly outdated?: true | undefined;
  /** The fingerprint last approved. It outlasts a change, but not being gone. */
  readonly approved?: string | undefined;
  /** Set once the capability has gone while it had an approval. */
  readonly wasApproved?: true | undefined;
  /** How often the definition has changed or returned since it was approved or first listed. */
  readonly changes: number;
  /** One for each rejected text, until that very text is approved. */
  readonly rejections?: readonly Rejection[] | undefined;
}

export const CAPABILITY_STATUSES = ['approved', 'changed', 'new', 'gone'] as const;
export type CapabilityStatus = (typeof CAPABILITY_STATUSES)[number];

/** Why an outdated definition is not served. */
export const OUTDATED = 'the server no longer lists this text, and what it lists is not recorded';

export function capabilityStatus(capability: Capability): CapabilityStatus {
  const { gone, approved, fingerprint, outdated } = capability;
  if (gone) return 'gone';
  if (approved === undefined) return 'new';
  return approved === fingerprint && !outdated ? 'approved' : 'changed';
}

export const awaitsApproval = (capability: Capability) =>
  !capability.gone && capability.approved !== capability.fingerprint;

/** The rejection of the text that is listed, if that text is rejected. */
export const rejectionOf = ({ gone, fingerprint, rejections }: Capability) =>
  gone ? undefined : rejections?.find((each) => each.fingerprint === fingerprint);

export const isRejected = (capability: Capability) => rejectionOf(capability) !== undefined;

export const isUndecided = (capability: Capability) =>
  awaitsApproval(capability) && !isRejected(capability);

/** Whether any text of it has been approved, which makes its name known outside its team. */
export const wasEverApproved = ({ approved, wasApproved }: Capability) =>
  approved !== undefined || wasApproved === true;

const CAUSES = { outdated: 'CapabilitiesOutdated', rejudged: 'CapabilitiesRejudged' } as const;

/** An event's type or, for a `CapabilityChanged` that changes no definition, what it stands for. */
export const meaningOf = (event: ServerEvent) =>
  event.type === 'CapabilityChanged' && event.data.cause ? CAUSES[event.data.cause] : event.type;

export type Meaning = ReturnType<typeof meaningOf>;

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
    case 'CapabilitiesOutdated':
      return 'all';
    default:
      return [];
  }
}

const isAmong = (named: readonly Omit<Reviewed, 'name'>[], { kind, fingerprint }: Capability) =>
  named.some((each) => each.fingerprint === fingerprint && each.kind === kind);

const decided = ({ metadata }: ServerEvent) => ({
  by: metadata?.actor ?? '',
  at: metadata?.at ?? '',
});

const unlessEmpty = <Item>(items: readonly Item[]) => (items.length > 0 ? items : undefined);

const rejectionsBesides = (text: string, { rejections = [] }: Capability) =>
  rejections.filter(({ fingerprint }) => fingerprint !== text);

const approve = (capability: Capability): Capability => ({
  ...capability,
  approved: capability.fingerprint,
  changes: 0,
  rejections: unlessEmpty(rejectionsBesides(capability.fingerprint, capability)),
});

/** The state of a capability after an event that touches it. */
export function evolveCapability(
  capability: Capability | undefined,
  event: ServerEvent,
): Capability | undefined {
  if (event.type === 'CapabilityAdded') {
    const changes = capability ? capability.changes + 1 : 0;
    const { rejections, wasApproved } = capability ?? {};
    return { ...event.data, gone: false, changes, rejections, wasApproved };
  }
  if (capability === undefined || capability.gone) return capability;
  switch (event.type) {
    case 'CapabilityChanged': {
      const { fingerprint, invalid, cause } = event.data;
      const changes = capability.changes + (fingerprint === capability.fingerprint ? 0 : 1);
      const outdated = cause === 'outdated' || undefined;
      return { ...capability, fingerprint, invalid, outdated, changes };
    }
    case 'CapabilitiesOutdated':
      if (!isAmong(event.data.definitions, capability)) return capability;
      return { ...capability, invalid: OUTDATED, outdated: true };
    case 'CapabilityGone': {
      const wasApproved = capability.approved === undefined ? capability.wasApproved : true;
      const verdict = capability.outdated && { invalid: undefined, outdated: undefined };
      return { ...capability, ...verdict, gone: true, approved: undefined, wasApproved };
    }
    case 'ServerApproved':
      if (!event.data.fingerprints.includes(capability.fingerprint)) return capability;
      return approve(capability);
    case 'CapabilitiesApproved':
      return isAmong(event.data.capabilities, capability) ? approve(capability) : capability;
    case 'ChangeRejected': {
      const { fingerprint, note } = event.data;
      const rejection = { fingerprint, note, ...decided(event) };
      return {
        ...capability,
        rejections: [...rejectionsBesides(fingerprint, capability), rejection],
      };
    }
    default:
      return capability;
  }
}
