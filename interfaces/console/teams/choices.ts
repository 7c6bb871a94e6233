import { may, type Team } from '../api.js';
import { optionsOf, type Choices } from '../ui/options.js';

export type Role = NonNullable<Team['role']>;

const ROLES: Choices<Role> = {
  member: { label: 'Member', hint: 'Uses the team’s gateways, and reads its servers.' },
  editor: { label: 'Editor', hint: 'Also adds and edits servers, and reads the audit log.' },
  admin: { label: 'Admin', hint: 'Also publishes, and manages gateways and members.' },
  owner: { label: 'Owner', hint: 'Also appoints and removes owners.' },
};

/** Whether the caller may give this role, or take it away. */
export const mayManage = (team: Team, role: Role) =>
  may(team, role === 'owner' ? 'manage_owners' : 'manage_members');

export const rolesToGive = (team: Team) =>
  optionsOf(ROLES).filter(({ value }) => mayManage(team, value));

export const POLICIES = {
  approval_required: {
    label: 'Approval required',
    hint: 'A platform admin reviews each server, and each change to it.',
  },
  self_publish: {
    label: 'Self-publish',
    hint: 'A team’s admins approve its own servers and their changes.',
  },
} satisfies Record<Team['effectivePublishingPolicy'], object>;

export const OWN_SERVER_CHOICES = {
  as_read: {
    label: 'As last read',
    hint: 'A team’s gateways serve its own servers without review, and so serve a change at once.',
  },
  approved: {
    label: 'Only as approved',
    hint: 'No gateway serves anything unapproved. A team’s admins approve its private servers, for its own gateways alone; until they do, those are withheld.',
  },
};
