import { z } from 'zod';
import { TEAM_PERMISSIONS } from '../../../domain/access/permissions.js';
import { PUBLISHING_POLICIES } from '../../../domain/access/platform.js';
import { checkSchema as storedCheck, failureSchema } from '../../../domain/health/check.js';
import { REQUIRES_SIGN_IN } from '../../../domain/health/failure.js';
import { CAPABILITY_STATUSES } from '../../../domain/server/capability-state.js';
import { reportSchema, settingsSchema } from '../../../domain/server/events.js';
import {
  HEADER_LIMITS,
  headerNameProblem,
  headerValueProblem,
} from '../../../domain/server/header-rules.js';
import { SERVER_STATUSES } from '../../../domain/server/server.js';
import { EFFECTS, SERVER_LIMITS, type Effect } from '../../../domain/server/settings.js';
import { capabilityKind, component, definition, label, slug, text, time } from '../fields.js';
import { oauthInput, oauthSchema, signInFields, userAuthorizationInput } from '../oauth/schemas.js';

const unless = (problem: (value: string) => string | undefined) =>
  z.superRefine((value: string, context) => {
    const message = problem(value);
    if (message) context.addIssue(message);
  });

const authInput = z.discriminatedUnion('mode', [
  z.strictObject({ mode: z.literal('none') }),
  z.strictObject({
    mode: z.literal('header'),
    name: z.string().trim().max(HEADER_LIMITS.name).check(unless(headerNameProblem)),
    value: z
      .string()
      .trim()
      .max(HEADER_LIMITS.value)
      .check(unless(headerValueProblem))
      .optional()
      .describe('Never shown again. Leave it out of an edit to keep the stored one.'),
  }),
  oauthInput,
]);

const { timeoutSeconds } = SERVER_LIMITS;

/** Every setting can be entered as it is stored, but for these, which have rules or another form. */
const settings = z.strictObject({
  ...settingsSchema.shape,
  name: label(SERVER_LIMITS.name),
  url: z.string().trim(),
  description: text(SERVER_LIMITS.description),
  timeoutSeconds: z.int().min(timeoutSeconds.min).max(timeoutSeconds.max),
  auth: authInput,
  userAuthorization: userAuthorizationInput,
});

export const editInput = settings.partial();
export const registrationInput = editInput.extend({
  name: settings.shape.name,
  url: settings.shape.url,
  slug,
});

export const note = text(SERVER_LIMITS.note).trim().min(1, "can't be empty");

export const checkSchema = z.object({
  at: time,
  ...storedCheck.shape,
  requiresSignIn: storedCheck.shape.requiresSignIn.describe(`${REQUIRES_SIGN_IN}.`),
});

export const serverSchema = component('Server', {
  id: z.string(),
  slug: z.string(),
  team: z.string(),
  ...settingsSchema.shape,
  auth: z.discriminatedUnion('mode', [
    z.object({ mode: z.literal('none') }),
    z.object({
      mode: z.literal('header'),
      name: z.string(),
      valueSet: z.boolean().describe('False if the value cannot be decrypted.'),
      lastFour: z.string().optional(),
    }),
    oauthSchema,
  ]),
  ...signInFields,
  status: z.enum(SERVER_STATUSES),
  rejectionNote: z.string().optional(),
  earlierRejection: z
    .string()
    .optional()
    .describe('Why it was rejected, if it has not been approved since.'),
  reviewReason: z.string().optional().describe('Why it went back to review.'),
  publishingPolicy: z.enum(PUBLISHING_POLICIES),
  revision: z.number(),
  digest: z.string().describe('Names all that approving this revision approves.'),
  listed: z.number(),
  pendingChanges: z.number(),
  readAt: time.optional(),
  health: checkSchema.extend({ failingSince: time.optional() }).optional(),
  permissions: z.array(z.enum(TEAM_PERMISSIONS)).describe('What the caller may do.'),
});

export const refreshSchema = z
  .union([
    z.object({ ok: z.literal(true), ...reportSchema.shape }),
    z.object({ ok: z.literal(false), error: failureSchema }),
  ])
  .meta({ id: 'Refresh' });

export const effectsSchema = z.array(
  z.object({ code: z.enum(Object.keys(EFFECTS) as Effect[]), message: z.string() }),
);

export const capabilitySchema = component('Capability', {
  kind: capabilityKind,
  name: z.string(),
  status: z.enum(CAPABILITY_STATUSES),
  fingerprint: z.string(),
  approvedFingerprint: z.string().optional(),
  invalid: z.string().optional().describe('Why it is never served.'),
  definition,
});

export const historyEntrySchema = z.object({
  revision: z.number(),
  type: z.string(),
  at: time,
  actor: z.string().describe("A person's id, or `system`."),
  actorName: z.string().optional(),
  requestId: z.string(),
  data: z.unknown(),
  before: z.unknown().optional(),
});
