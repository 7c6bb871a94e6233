import { canonical } from '../canonical.js';
import type { AuditNote, Recorded } from '../events.js';
import type { Reviewed, ServerEvent } from '../server/events.js';

/** What a leaf says. */
export interface AuditEntry extends AuditNote {
  /** The version of this format. */
  readonly v: 1;
  readonly after: unknown;
  /** How many entries came before this one. */
  readonly index: number;
  readonly at: string;
  readonly actor: string;
  readonly requestId: string;
  /** The event that the entry was made from. `version` is the schema version of `after`. */
  readonly event: Pick<Recorded, 'id' | 'type' | 'stream' | 'revision'> & { version: number };
}

/**
 * The entry that an event is, if any, given the event as it was stored. Signed checkpoints that
 * others hold depend on this and on `leafOf`: for an event that exists, neither may ever change.
 */
export function entryOf(stored: Omit<Recorded, 'position'>, index: number): AuditEntry | undefined {
  const { id, type, stream, revision, data } = stored;
  const { version, at, actor, requestId, audit } = stored.metadata;
  if (audit === undefined) return undefined;
  const { action, target, team, server, before, after } = audit;
  return {
    v: 1,
    index,
    at,
    actor,
    requestId,
    action,
    target,
    team,
    server,
    before,
    after: after ?? data,
    event: { id, type, version, stream, revision },
  };
}

/** One line of RFC 8785 canonical JSON. Its UTF-8 bytes are the Merkle leaf. */
export const leafOf = (entry: AuditEntry): string => canonical(entry);

/** Parses a leaf without validating it, so the leaf must be one that this installation wrote. */
export const parseLeaf = (leaf: string) => JSON.parse(leaf) as AuditEntry;

/** An approval has no `kind` when the whole server was approved. */
type Approved = Pick<Reviewed, 'fingerprint'> & Partial<Pick<Reviewed, 'kind'>>;

/** Whether an entry is an approval that counts only on the gateways of the server's own team. */
export const isForTeam = ({ event, after }: AuditEntry) =>
  event.type === 'CapabilitiesApproved' && (after as { forTeam?: true }).forTeam === true;

/** What an entry approves of the server that is its target. Leaves are never upcast. */
export function approvedBy({ event: { type }, after: data }: AuditEntry): readonly Approved[] {
  const event = { type, data } as ServerEvent;
  if (event.type === 'CapabilitiesApproved') return event.data.capabilities;
  if (event.type === 'ReleaseApproved') return event.data.definitions;
  if (event.type !== 'ServerApproved') return [];
  return event.data.fingerprints.map((fingerprint) => ({ fingerprint }));
}
