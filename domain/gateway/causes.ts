// Why a gateway does not serve what it selects, and who can mend that.
import { isActivePerson, type Access } from '../access/access.js';
import { policyOf } from '../access/permissions.js';
import { capabilityKey, type CapabilityRef } from '../capability/capability.js';
import { blockOn, type Blockable } from '../server/blocks.js';
import { rejectionOf, wasEverApproved, type Capability } from '../server/capability-state.js';
import { serverUnavailable, unavailable, type Unavailable } from '../server/serving.js';
import type { Gateway, Grant, Selection } from './gateway.js';
import { isPortableName } from './portable.js';
import type { Candidate } from './selecting.js';
import { audienceFor } from './use.js';

export const MENDERS = ['reviewer', 'server_team', 'gateway_manager', 'platform_admin'] as const;
type Mender = (typeof MENDERS)[number];

/** Each cause's reason, its label, who can mend it, and how. */
const CAUSES = {
  gone: ['gone', 'No longer listed', 'server_team', 'have the server list it again'],
  change_waiting: ['changed', 'Changed since it was approved', 'reviewer', 'approve the change'],
  change_rejected: ['changed', 'Change rejected', 'server_team', 'undo or correct the change'],
  change_unread: ['changed', 'Changed, and not read yet', 'server_team', 'refresh the server'],
  new_waiting: ['not_approved', 'New, and not approved yet', 'reviewer', 'approve it'],
  new_rejected: ['not_approved', 'Rejected', 'server_team', 'correct its definition'],
  returned: ['not_approved', 'Came back, and needs approval again', 'reviewer', 'approve it'],
  team_waiting: ['not_approved', 'Not approved by its team yet', 'server_team', 'approve it'],
  team_change_waiting: [
    'changed',
    'Changed since its team approved it',
    'server_team',
    'approve the change',
  ],
  blocked_by_team: ['blocked', 'Blocked by its team', 'server_team', 'lift the block'],
  blocked_by_platform: [
    'blocked',
    'Blocked by a platform admin',
    'platform_admin',
    'lift the block',
  ],
  server_waiting: ['not_published', 'Server waits for review', 'reviewer', 'approve it'],
  server_rejected: ['not_published', 'Server rejected', 'server_team', 'mend and publish it again'],
  server_withdrawn: ['not_published', 'Server withdrawn', 'server_team', 'publish it again'],
  server_disabled: ['server_disabled', 'Server disabled', 'server_team', 'turn it on'],
  server_team_archived: ['team_archived', "Server's team archived", 'platform_admin', 'restore it'],
  gateway_team_archived: [
    'team_archived',
    "Gateway's team archived",
    'platform_admin',
    'restore it',
  ],
  invalid: ['invalid', 'Clients could not use its definition', 'server_team', 'correct it'],
  unportable: [
    'invalid',
    'Left out: its input schema is not valid JSON Schema',
    'server_team',
    'correct it',
  ],
  server_deleted: ['deleted', 'Server deleted', 'gateway_manager', 'remove or replace it'],
} as const satisfies Record<string, readonly [Unavailable | 'deleted', string, Mender, string]>;

type Cause = keyof typeof CAUSES;
export const CAUSE_NAMES = Object.keys(CAUSES) as Cause[];
export const REASONS = [...new Set(CAUSE_NAMES.map((cause) => CAUSES[cause][0]))];

export const isOfArchivedTeam = ({ teams }: Access, { team }: Pick<Gateway, 'team'>) =>
  team !== undefined && teams.get(team)?.archived === true;

function whoIs(cause: Cause, access: Access, team: string) {
  const [reason, , mender] = CAUSES[cause];
  if (mender === 'gateway_manager') return 'Whoever manages this gateway';
  if (mender === 'server_team') return `The team ${team}`;
  const approvesItself =
    mender === 'reviewer' &&
    reason !== 'not_published' &&
    policyOf(access, team) === 'self_publish';
  return approvesItself ? `An admin of the team ${team} or of the platform` : 'A platform admin';
}

/** Of two blocks, the one that is harder to lift. */
function firmestBlock({ blocks }: Blockable, capability?: Capability) {
  const ofPlatform = blocks?.filter(({ byPlatform }) => byPlatform);
  return blockOn({ blocks: ofPlatform }, capability) ?? blockOn({ blocks }, capability);
}

function causeOf(reason: Unavailable, server: Candidate['server'], capability?: Capability): Cause {
  const { status, teamArchived } = server;
  const isRejected = capability && rejectionOf(capability);
  switch (reason) {
    case 'blocked':
      return firmestBlock(server, capability)?.byPlatform
        ? 'blocked_by_platform'
        : 'blocked_by_team';
    case 'team_archived':
      return teamArchived ? 'server_team_archived' : 'gateway_team_archived';
    case 'not_published':
      if (status === 'pending') return 'server_waiting';
      return status === 'rejected' ? 'server_rejected' : 'server_withdrawn';
    case 'changed':
      if (capability?.outdated) return 'change_unread';
      if (isRejected) return 'change_rejected';
      return status === 'private' ? 'team_change_waiting' : 'change_waiting';
    case 'not_approved':
      if (isRejected) return 'new_rejected';
      if (status === 'private') return 'team_waiting';
      return capability?.wasApproved ? 'returned' : 'new_waiting';
    default:
      return reason;
  }
}

function explanation(cause: Cause, access: Access, team: string, note?: string) {
  const [reason, message, mendedBy, act] = CAUSES[cause];
  const remedy = `${whoIs(cause, access, team)} can ${act}.`;
  return { reason, cause, message, mendedBy, remedy, note };
}

const ODD = {
  name: 'Model providers may refuse its name, and with it every tool. A portable gateway renames it.',
  schema:
    'Its input schema is not valid JSON Schema, so model providers may refuse every tool. A portable gateway leaves it out.',
};

interface Selected extends CapabilityRef {
  readonly served: boolean;
  /** The fingerprint of the definition that is served. */
  readonly fingerprint?: string | undefined;
  readonly unavailable?: ReturnType<typeof explanation> | undefined;
  readonly warning?: string | undefined;
}

interface Outcome extends Pick<Selected, 'unavailable'> {
  readonly capabilities: Selected[];
  /** How many capabilities the server lists. */
  readonly listed: number;
}

/**
 * What a selection serves, and why not the rest. `selected` is absent if its server is deleted. A
 * reader who may not read that server learns no note, and no name that was never approved.
 * `oddTools` are the names of those whose input schema model providers would refuse.
 */
export function outcomeOf(
  access: Access,
  gateway: Pick<Gateway, 'team' | 'portable'>,
  selection: Selection,
  selected: Candidate | undefined,
  mayRead: boolean,
  oddTools: ReadonlySet<string>,
): Outcome {
  if (selected === undefined) {
    const deleted = { served: false, unavailable: explanation('server_deleted', access, '') };
    const capabilities = (selection.capabilities ?? []).map((ref) => ({ ...ref, ...deleted }));
    return { unavailable: deleted.unavailable, capabilities, listed: 0 };
  }
  const { server } = selected;
  const audience = audienceFor(gateway, server);
  const teamArchived = server.teamArchived || isOfArchivedTeam(access, gateway);
  const state = { ...server, teamArchived };

  function explain(reason: Unavailable, capability?: Capability) {
    const cause = causeOf(reason, server, capability);
    const ofChange = cause.endsWith('_rejected') && capability && rejectionOf(capability)?.note;
    const ofBlock = reason === 'blocked' && firmestBlock(server, capability)?.note;
    const note = cause === 'server_rejected' ? server.rejectionNote : ofBlock || ofChange;
    return explanation(cause, access, server.team, (mayRead && note) || undefined);
  }

  const known = [...selected.capabilities.values()].filter((c) => mayRead || wasEverApproved(c));
  // What is gone is missed only if this gateway could have served it.
  const isMissed = (capability: Capability) => audience === 'team' || wasEverApproved(capability);
  const refs = selection.capabilities ?? known.filter((each) => !each.gone || isMissed(each));
  const capabilities = refs.map(({ kind, name }): Selected => {
    const capability = selected.capabilities.get(capabilityKey({ kind, name }));
    const reason = capability ? unavailable(state, capability, audience) : 'gone';
    if (reason) return { kind, name, served: false, unavailable: explain(reason, capability) };
    const isOdd = kind === 'tool' && oddTools.has(name);
    if (isOdd && gateway.portable) {
      return {
        kind,
        name,
        served: false,
        unavailable: explanation('unportable', access, server.team),
      };
    }
    const hasOddName = kind === 'tool' && !gateway.portable && !isPortableName(name);
    const warning = isOdd ? ODD.schema : hasOddName ? ODD.name : undefined;
    return { kind, name, served: true, fingerprint: capability?.fingerprint, warning };
  });
  const reason = serverUnavailable(state, audience);
  const listed = known.filter(({ gone }) => !gone).length;
  return { unavailable: reason && explain(reason), capabilities, listed };
}

/** The grants that let nobody in just now, each with the reason. */
export const idleGrants = (access: Access, grants: readonly Grant[]) =>
  grants.flatMap((grant) => {
    if ('team' in grant) {
      return isOfArchivedTeam(access, grant) ? { grant, cause: 'archived' as const } : [];
    }
    return isActivePerson(access, grant.person) ? [] : { grant, cause: 'suspended' as const };
  });
