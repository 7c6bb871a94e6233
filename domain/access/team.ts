import { z } from 'zod';
import { previous } from '../changes.js';
import { aggregate, eventType, type AuditNote, type EventOf, type Shape } from '../events.js';
import { existing } from '../refusal.js';
import { SortedMap } from '../sorted-map.js';
import { PUBLISHING_POLICIES } from './platform.js';

/** From the least to the most entitled. Each role may do all that those before it may. */
export const TEAM_ROLES = ['member', 'editor', 'admin', 'owner'] as const;
export type TeamRole = (typeof TEAM_ROLES)[number];

export const byRank = (a: TeamRole, b: TeamRole) => TEAM_ROLES.indexOf(a) - TEAM_ROLES.indexOf(b);

export const isAtLeast = (role: TeamRole | undefined, least: TeamRole) =>
  role !== undefined && byRank(role, least) >= 0;

const settingsSchema = z.object({
  name: z.string(),
  /** Overrides the platform's policy. */
  publishingPolicy: z.enum(PUBLISHING_POLICIES).nullable(),
  /** The system approves the changes of its servers that are wholly cosmetic. */
  approveCosmetic: z.boolean().optional(),
});
export type TeamSettings = Shape<typeof settingsSchema>;

/** The address that an invitation was sent to is kept outside the log. */
const invitationSchema = z.object({
  id: z.string(),
  role: z.enum(TEAM_ROLES),
  invitedBy: z.string(),
  expiresAt: z.string(),
});
export type Invitation = Shape<typeof invitationSchema>;

const accountSchema = z.object({ id: z.string(), name: z.string() });
export type ServiceAccount = Shape<typeof accountSchema>;

/** The parts of a team that grow with its people. */
export const NO_TEAM_ROSTERS = {
  members: SortedMap.empty<TeamRole>(),
  owners: SortedMap.empty<true>(),
  /** When each person who has ever left the team last did. */
  leftAt: SortedMap.empty<string>(),
} as const;
type Rosters = typeof NO_TEAM_ROSTERS;

/** Teams are archived, never deleted, so a slug identifies one for good. */
export interface Team extends TeamSettings, Rosters {
  readonly slug: string;
  readonly archived: boolean;
  readonly invitations: readonly Invitation[];
  readonly serviceAccounts: readonly ServiceAccount[];
}

const outcome = z.enum(['accepted', 'declined', 'revoked', 'expired']);

const EVENTS = {
  TeamCreated: eventType(1, z.object({ slug: z.string(), name: z.string(), owner: z.string() })),
  TeamChanged: eventType(1, settingsSchema.partial()),
  TeamArchived: eventType(1, z.object({})),
  TeamRestored: eventType(1, z.object({})),
  MemberRoleSet: eventType(1, z.object({ person: z.string(), role: z.enum(TEAM_ROLES) })),
  MemberRemoved: eventType(1, z.object({ person: z.string() })),
  InvitationSent: eventType(1, invitationSchema),
  InvitationClosed: eventType(1, z.object({ id: z.string(), outcome })),
  ServiceAccountCreated: eventType(1, accountSchema),
  ServiceAccountDeleted: eventType(1, z.object({ id: z.string() })),
};
export type TeamEvent = EventOf<typeof EVENTS>;

const without = <T extends { id: string }>(items: readonly T[], id: string) =>
  items.filter((item) => item.id !== id);

const withRole = (team: Team, person: string, role: TeamRole | undefined): Team => ({
  ...team,
  members: team.members.with([[person, role]]),
  owners: team.owners.with([[person, role === 'owner' || undefined]]),
});

function evolve(team: Team | undefined, { type, data, metadata }: TeamEvent): Team | undefined {
  if (type === 'TeamCreated') {
    const { slug, name, owner } = data;
    const fresh = { publishingPolicy: null, archived: false, invitations: [], serviceAccounts: [] };
    return withRole({ ...fresh, ...NO_TEAM_ROSTERS, slug, name }, owner, 'owner');
  }
  if (team === undefined) return undefined;
  switch (type) {
    case 'TeamChanged':
      return { ...team, ...data };
    case 'TeamArchived':
    case 'TeamRestored':
      return { ...team, archived: type === 'TeamArchived' };
    case 'MemberRoleSet':
      return withRole(team, data.person, data.role);
    case 'MemberRemoved': {
      const leftAt = team.leftAt.with([[data.person, metadata?.at]]);
      return { ...withRole(team, data.person, undefined), leftAt };
    }
    case 'InvitationSent':
      return { ...team, invitations: [...team.invitations, data] };
    case 'InvitationClosed':
      return { ...team, invitations: without(team.invitations, data.id) };
    case 'ServiceAccountCreated':
      return { ...team, serviceAccounts: [...team.serviceAccounts, data] };
    case 'ServiceAccountDeleted':
      return { ...team, serviceAccounts: without(team.serviceAccounts, data.id) };
  }
}

function audit({ type, data }: TeamEvent, team: Team | undefined): AuditNote | undefined {
  if (type === 'TeamCreated') {
    return { action: 'team.create', target: { type: 'team', id: data.slug }, team: data.slug };
  }
  if (team === undefined) return undefined;
  const note = (action: string, targetType: string, id: string, before?: unknown) => ({
    action,
    target: { type: targetType, id },
    team: team.slug,
    before,
  });
  switch (type) {
    case 'TeamChanged':
      return note('team.update', 'team', team.slug, previous(team, data));
    case 'TeamArchived':
      return note('team.archive', 'team', team.slug, { archived: false });
    case 'TeamRestored':
      return note('team.restore', 'team', team.slug, { archived: true });
    case 'MemberRoleSet':
      return note('member.set', 'person', data.person, {
        role: team.members.get(data.person) ?? null,
      });
    case 'MemberRemoved':
      return note('member.remove', 'person', data.person, { role: team.members.get(data.person) });
    case 'InvitationSent':
      return note('invitation.send', 'invitation', data.id);
    case 'InvitationClosed':
      return note('invitation.close', 'invitation', data.id);
    case 'ServiceAccountCreated':
      return note('service_account.create', 'service_account', data.id);
    case 'ServiceAccountDeleted': {
      const account = team.serviceAccounts.find(({ id }) => id === data.id);
      return note('service_account.delete', 'service_account', data.id, account);
    }
  }
}

/** `team-<slug>` */
export const teams = aggregate('team', EVENTS, { initial: undefined, evolve, audit });

export const INVITATION_DAYS = { default: 7, max: 30 } as const;

export const openInvitations = (team: Team, now: number) =>
  team.invitations.filter(({ expiresAt }) => now < Date.parse(expiresAt));

export function requireServiceAccount(team: Team | undefined, id: string): ServiceAccount {
  return existing(
    team?.serviceAccounts.find((each) => each.id === id),
    'service account',
  );
}
