import { z } from 'zod';
import { CREDENTIAL_DAYS, CREDENTIAL_STATUSES } from '../../../domain/access/credential.js';
import { TEAM_PERMISSIONS } from '../../../domain/access/permissions.js';
import { MAX_EMAIL_LENGTH } from '../../../domain/access/person.js';
import { PLATFORM_ROLES, PUBLISHING_POLICIES } from '../../../domain/access/platform.js';
import { TEAM_ROLES } from '../../../domain/access/team.js';
import { name, time } from '../fields.js';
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

const personRefSchema = z.object({ id: z.string(), name: z.string() }).meta({ id: 'PersonRef' });

const person = {
  id: z.string(),
  name: z.string(),
  email: z.string().optional(),
  status: z.enum(['active', 'suspended', 'erased']),
  platformRole,
  enrolment: z
    .object({ by: personRefSchema, at: time })
    .optional()
    .meta({ description: 'When an enrolment code was last used, and who gave it out.' }),
};

export const personSchema = z
  .object({
    ...person,
    teams: z.array(z.object({ slug: z.string(), name: z.string(), role: teamRole })),
  })
  .meta({ id: 'Person' });

const team = {
  slug: z.string(),
  name: z.string(),
  archived: z.boolean(),
  publishingPolicy: publishingPolicy.nullable().meta({ description: "Overrides the platform's." }),
  effectivePublishingPolicy: publishingPolicy,
  memberCount: z.int(),
  role: teamRole.nullable().meta({ description: "The caller's." }),
  permissions: z.array(z.enum(TEAM_PERMISSIONS)).meta({ description: "The caller's." }),
};

export const teamSchema = z.object(team).meta({ id: 'Team' });

export const meSchema = z
  .object({
    ...person,
    platformPermissions: z.array(platformPermission),
    teams: z.array(teamSchema),
  })
  .meta({ id: 'Me' });

export const memberSchema = personSchema
  .pick({ id: true, name: true, email: true, status: true })
  .extend({ role: teamRole })
  .meta({ id: 'Member' });

export const teamDetailSchema = z
  .object({ ...team, members: z.array(memberSchema) })
  .meta({ id: 'TeamDetail' });

export const invitationSchema = z
  .object({
    id: z.string(),
    team: z.string(),
    teamName: z.string(),
    email: z.string(),
    role: teamRole,
    invitedBy: personRefSchema,
    expiresAt: time,
  })
  .meta({ id: 'Invitation' });

export const credentialInput = z.strictObject({
  name,
  expiresInDays: z.int().min(1).max(CREDENTIAL_DAYS.max).default(CREDENTIAL_DAYS.default),
});

export const credentialSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    status: z.enum(CREDENTIAL_STATUSES),
    issuedBy: personRefSchema.optional(),
    createdAt: time,
    expiresAt: time,
  })
  .meta({ id: 'Credential' });

export const clientGrantSchema = credentialSchema
  .omit({ issuedBy: true })
  .extend({ clientId: z.string(), gateway: z.string().meta({ description: 'Its slug.' }) })
  .meta({ id: 'ClientGrant', description: "`name` is the client's own claim." });

const secret = z.string().meta({ description: 'Shown only this once.' });
export const newKeySchema = credentialSchema.extend({ key: secret }).meta({ id: 'NewKey' });
export const newTokenSchema = credentialSchema.extend({ token: secret }).meta({ id: 'NewToken' });
export const enrolmentCodeSchema = z
  .object({ code: secret, expiresAt: time })
  .meta({ id: 'EnrolmentCode' });
