// No leaf holds a person's name. Entries get their names when they are read, from what is known then.
import { tokenName, type Asker } from '../access/access.js';
import { mayOnPlatform } from '../access/permissions.js';
import type { Holder } from '../access/credential.js';
import type { Invitation } from '../access/team.js';
import type { CapabilityRef } from '../capability/capability.js';
import { SYSTEM_ACTOR } from '../events.js';
import { isRecord } from '../json/parsed-json.js';
import { firstOf } from '../sorted-map.js';
import type { AuditEntry } from './leaf.js';

const SYSTEM_NAME = 'System';
const ID_SHOWN = 8;

/** The entries that say what other entries about the same thing leave out. */
export const NAMING_ACTIONS = [
  'invitation.send',
  'invitation.close',
  'service_account.create',
  'webhook.create',
  'webhook.update',
];

/** What was looked up for one entry. */
export interface Background {
  /** The entries with `NAMING_ACTIONS` about its `subjectOf`, oldest first. */
  readonly related: readonly AuditEntry[];
  /** Where its invitation was sent, while that is kept and the reader may know it. */
  readonly address?: string | undefined;
  /** Some of what it approves by fingerprint alone. */
  readonly approved?: readonly CapabilityRef[] | undefined;
}

/** A role that an accepted invitation gives is recorded straight after the acceptance. */
export const mayFollowInvitation = ({ action, actor, target }: AuditEntry) =>
  action === 'member.set' && actor === target.id;

/** The id of the invitation, service account or webhook whose name an entry needs, if any. */
export function subjectOf(entry: AuditEntry, previous: AuditEntry | undefined) {
  const { target, after, requestId } = entry;
  if (['invitation', 'service_account', 'webhook'].includes(target.type)) return target.id;
  const { holder } = after as { holder?: Holder };
  if (holder?.type === 'service_account') return holder.id;
  const isAccepting = previous?.action === 'invitation.close' && previous.requestId === requestId;
  return isAccepting && mayFollowInvitation(entry) ? previous.target.id : undefined;
}

const nameIn = (values: unknown) =>
  isRecord(values) && typeof values.name === 'string' ? values.name : undefined;

export type Naming = ReturnType<typeof namingOf>;

/** What the people and things of `entry` are called, for this reader. */
export function namingOf(
  { access, actor: reader }: Pick<Asker, 'access' | 'actor'>,
  entry: AuditEntry,
  { related, address, approved = [] }: Background,
) {
  /** A name that could be another's is followed by the person's address, or the start of their id. */
  function person(id: string) {
    const token = tokenName(id);
    if (token !== undefined || id === SYSTEM_ACTOR) return token ?? SYSTEM_NAME;
    const { name = 'Unknown person', email, erased = true } = access.people.get(id) ?? {};
    const folded = name.toLowerCase();
    const isShared = firstOf(access.people.by('name').inGroup(folded), 2).length > 1;
    if (!erased && !isShared && folded !== SYSTEM_ACTOR) return name;
    const mayReadAddress =
      mayOnPlatform(access, reader, 'read_platform') ||
      access.teams.get(entry.team ?? '')?.members.has(id);
    return `${name} (${(mayReadAddress && email) || id.slice(0, ID_SHOWN)})`;
  }

  const [sent, closed] = ['invitation.send', 'invitation.close'].map((action) =>
    related.find((each) => each.action === action),
  );
  const { outcome } = (closed?.after ?? {}) as { outcome?: string };
  const answerer = outcome === 'accepted' || outcome === 'declined' ? closed?.actor : undefined;
  const invitee = answerer === undefined ? address : person(answerer);
  const subject = related
    .filter(({ index }) => index <= entry.index)
    .map(({ after }) => nameIn(after))
    .findLast(Boolean);

  function target() {
    const { type, id, slug } = entry.target;
    if (type === 'person') return person(id);
    if (type === 'team' || type === 'platform') return id;
    return slug ?? invitee ?? nameIn(entry.after) ?? subject ?? id.slice(0, ID_SHOWN);
  }

  return {
    person,
    target: target(),
    /** The name that the entry's service account or webhook had then. */
    subject,
    invitation: sent?.after as Invitation | undefined,
    invitee,
    approved,
  };
}
