import { z } from 'zod';
import { CREDENTIAL_DAYS, CREDENTIAL_STATUSES } from '../../../domain/access/credential.js';
import { TEAM_PERMISSIONS } from '../../../domain/access/permissions.js';
import { MAX_EMAIL_LENGTH } from '../../../domain/access/person.js';
import { PLATFORM_ROLES, PUBLISHING_POLICIES } from '../../../domain/access/platform.js';
import { TEAM_ROLES } from '../../../domain/access/team.js';
import { component, name, time } from '../fields.js';
import { pageQuery } from '../paging.js';

export const email = z
  .string()
  .trim()
  .max(MAX_EMAIL_LENGTH, { error: `must be at most ${MAX_EMAIL_LENGTH} characters`, abort: true })
  .regex(z.regexes.html5Email, 'must be an email address, such as editor@example.com');
export const teamRole = z.enum(TEAM_ROLES);
export const platformRole = z.enum(PLATFORM_ROLES).nullable();
export const platformPermission = z.enum(['read_platform', 'manage_platform']);
export const publishingPolicy = z.enum(PUBLISHING_POLICIES);

export const listQuery = z.strictObject(pageQuery(z.string()));

const personRefSchema = component('PersonRef', { id: z.string(), name: z.string() });

const person = {
  id: z.string(),
  name: z.string(),
  email: z.string().optional(),
  status: z.enum(['active', 'suspended', 'erased']),
  platformRole,
  enrolment: z
    .object({ by: personRefSchema, at: time })
    .optional()
    .describe('When an enrolment code was last used, and who gave it out.'),
};

export const personSchema = component('Person', {
  ...person,
  teams: z.array(z.object({ slug: z.string(), name: z.string(), role: teamRole })),
});

const team = {
  slug: z.string(),
  name: z.string(),
  archived: z.boolean(),
  publishingPolicy: publishingPolicy.nullable().describe("Overrides the platform's."),
  effectivePublishingPolicy: publishingPolicy,
  memberCount: z.int(),
  role: teamRole.nullable().describe("The caller's."),
  permissions: z.array(z.enum(TEAM_PERMISSIONS)).describe("The caller's."),
};

export const teamSchema = z.object(team).meta({ id: 'Team' });

export const meSchema = component('Me', {
  ...person,
  platformPermissions: z.array(platformPermission),
  teams: z.array(teamSchema),
});

export const memberSchema = personSchema
  .pick({ id: true, name: true, email: true, status: true })
  .extend({ role: teamRole })
  .meta({ id: 'Member' });

export const teamDetailSchema = component('TeamDetail', {
  ...team,
  members: z.array(memberSchema),
});

export const invitationSchema = component('Invitation', {
  id: z.string(),
  team: z.string(),
  teamName: z.string(),
  email: z.string(),
  role: teamRole,
  invitedBy: personRefSchema,
  expiresAt: time,
});

export const credentialInput = z.strictObject({
  name,
  expiresInDays: z.int().min(1).max(CREDENTIAL_DAYS.max).default(CREDENTIAL_DAYS.default),
});

export const credentialSchema = component('Credential', {
  id: z.string(),
  name: z.string(),
  status: z.enum(CREDENTIAL_STATUSES),
  issuedBy: personRefSchema.optional(),
  createdAt: time,
  expiresAt: time,
});

export const clientGrantSchema = credentialSchema
  .omit({ issuedBy: true })
  .extend({ clientId: z.string(), gateway: z.string().describe('Its slug.') })
  .meta({ id: 'ClientGrant', description: "`name` is the client's own claim." });

const secret = z.string().describe('Shown only this once.');
export const newKeySchema = credentialSchema.extend({ key: secret }).meta({ id: 'NewKey' });
export const newTokenSchema = credentialSchema.extend({ token: secret }).meta({ id: 'NewToken' });
export const enrolmentCodeSchema = component('EnrolmentCode', { code: secret, expiresAt: time });
