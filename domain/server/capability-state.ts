import { capabilityKey, type Listed } from '../capability/capability.js';
import type { Mark, ServerEvent } from './events.js';

/** Who decided, by id, and when. */
export interface Decided {
  readonly by: string;
  readonly at: string;
}

export interface Rejection extends Decided {
  readonly fingerprint: string;
  readonly note: string;
}

export interface Acceptance extends Decided {
  readonly edits: readonly string[];
}

export interface Capability extends Listed {
  readonly gone: boolean;
  /** Set while the server is known to list something else, which has not been recorded. */
  readonly outdated?: true | undefined;
  /** The fingerprint last approved. It outlasts a change, but not being gone. */
  readonly approved?: string | undefined;
  /** The fingerprint last approved for the team's own gateways alone. */
  readonly teamApproved?: string | undefined;
  /** Set once the capability has gone while it had an approval. */
  readonly wasApproved?: true | undefined;
  /** How often the definition has changed or returned since it was approved or first listed. */
  readonly changes: number;
  /** One for each rejected text, until that very text is approved. */
  readonly rejections?: readonly Rejection[] | undefined;
  /** The accepted edits of its change. They outlast a further change, but no decision on it. */
  readonly accepted?: readonly Acceptance[] | undefined;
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

export const isRejectedText = (capability: Capability | undefined, text: string) =>
  capability?.rejections?.some(({ fingerprint }) => fingerprint === text) ?? false;

export const isRejected = (capability: Capability) => rejectionOf(capability) !== undefined;

export const isUndecided = (capability: Capability) =>
  awaitsApproval(capability) && !isRejected(capability);

/** Whether any text of it has been approved, which makes its name known outside its team. */
export const wasEverApproved = ({ approved, wasApproved }: Capability) =>
  approved !== undefined || wasApproved === true;

const CAUSES = { outdated: 'CapabilitiesOutdated', rejudged: 'CapabilitiesRejudged' } as const;

/** An event's type or, where a field makes it another act, what it stands for. */
export function meaningOf({ type, data }: ServerEvent) {
  if (type === 'CapabilitiesApproved' && data.overrides) return 'RejectionsOverridden';
  return type === 'CapabilityChanged' && data.cause ? CAUSES[data.cause] : type;
}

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
    case 'EditsAccepted':
    case 'AcceptanceUndone':
      return event.data.capabilities.map(capabilityKey);
    case 'SettingsChanged':
      return event.data.url === undefined ? [] : 'all';
    case 'ServerApproved':
    case 'ServerRejected':
    case 'ReleaseApproved':
    case 'CapabilitiesOutdated':
      return 'all';
    default:
      return [];
  }
}

const isAmong = (named: readonly Mark[], { kind, fingerprint }: Capability) =>
  named.some((each) => each.fingerprint === fingerprint && each.kind === kind);

export const decided = ({ metadata }: ServerEvent) => ({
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
  accepted: undefined,
});

function withAcceptance(
  capability: Capability,
  event: Extract<ServerEvent, { type: 'EditsAccepted' | 'AcceptanceUndone' }>,
): Capability {
  const { kind, name, accepted = [] } = capability;
  const own = event.data.capabilities.find((each) => each.name === name && each.kind === kind);
  const edits = own?.edits ?? [];
  const others = accepted
    .map((earlier) => ({ ...earlier, edits: earlier.edits.filter((id) => !edits.includes(id)) }))
    .filter((earlier) => earlier.edits.length > 0);
  const added = event.type === 'EditsAccepted' ? [{ edits, ...decided(event) }] : [];
  return { ...capability, accepted: unlessEmpty([...others, ...added]) };
}

/** The state of a capability after an event that touches it. */
export function evolveCapability(
  capability: Capability | undefined,
  event: ServerEvent,
): Capability | undefined {
  if (event.type === 'CapabilityAdded') {
    const changes = capability ? capability.changes + 1 : 0;
    const { rejections, wasApproved } = capability ?? {};
    const { release, ...found } = event.data;
    const added = { ...found, gone: false, changes, rejections, wasApproved };
    return release === undefined ? added : approve(added);
  }
  if (capability === undefined || capability.gone) return capability;
  switch (event.type) {
    case 'CapabilityChanged': {
      const { fingerprint, invalid, cause, release } = event.data;
      const changes = capability.changes + (fingerprint === capability.fingerprint ? 0 : 1);
      const outdated = cause === 'outdated' || undefined;
      const accepted = fingerprint === capability.approved ? undefined : capability.accepted;
      const changed: Capability = {
        ...capability,
        fingerprint,
        invalid,
        outdated,
        changes,
        accepted,
      };
      return release === undefined ? changed : approve(changed);
    }
    case 'CapabilitiesOutdated':
      if (!isAmong(event.data.definitions, capability)) return capability;
      return { ...capability, invalid: OUTDATED, outdated: true };
    case 'CapabilityGone': {
      const wasApproved = capability.approved === undefined ? capability.wasApproved : true;
      const verdict = capability.outdated && { invalid: undefined, outdated: undefined };
      const ended = { approved: undefined, teamApproved: undefined, accepted: undefined };
      return { ...capability, ...verdict, ...ended, gone: true, wasApproved };
    }
    case 'ServerApproved':
      if (!event.data.fingerprints.includes(capability.fingerprint)) return capability;
      return approve(capability);
    case 'CapabilitiesApproved':
      if (!isAmong(event.data.capabilities, capability)) return capability;
      if (!event.data.forTeam) return approve(capability);
      return { ...capability, teamApproved: capability.fingerprint, accepted: undefined };
    case 'ReleaseApproved':
      return isAmong(event.data.definitions, capability) ? approve(capability) : capability;
    case 'ServerRejected':
      return capability.teamApproved ? { ...capability, teamApproved: undefined } : capability;
    case 'ChangeRejected': {
      const { fingerprint, note } = event.data;
      const rejection = { fingerprint, note, ...decided(event) };
      const rejections = [...rejectionsBesides(fingerprint, capability), rejection];
      return { ...capability, rejections, teamApproved: undefined, accepted: undefined };
    }
    case 'EditsAccepted':
    case 'AcceptanceUndone':
      return withAcceptance(capability, event);
    case 'SettingsChanged':
      return capability.accepted ? { ...capability, accepted: undefined } : capability;
    default:
      return capability;
  }
}
