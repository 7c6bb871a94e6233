import { z } from 'zod';
import { component, definition, list } from '../../../domain/fields.js';
import { RELEASE_STATUSES } from '../../../domain/release/release.js';
import { editSchema, findingSchema, risk } from '../../../domain/review/shapes.js';
import { SERVER_STATUSES } from '../../../domain/server/server.js';
import { pageOf } from '../paging.js';
import { releaseSchema } from '../releases/views.js';
import { serverSchema } from '../servers/views.js';
import { analysis, ref } from './context.js';
import { acceptanceSchema, rejectionField } from './decision-views.js';

const pendingFields = {
  status: z.enum(['changed', 'new']),
  fingerprint: z.string(),
  approvedFingerprint: z.string().optional(),
  unstable: z.boolean().describe('It keeps changing.'),
  timesChanged: z.number().describe('Since it was last approved or first listed.'),
  rejectionNote: z.string().optional().describe('Present if this very change was rejected.'),
  rejection: rejectionField,
  invalid: z.string().optional().describe('Why it is never served.'),
  onceApproved: acceptanceSchema
    .optional()
    .describe('Present if this very text was approved before.'),
  release: z
    .object({
      id: z.string(),
      label: z.string(),
      status: z.enum(RELEASE_STATUSES),
      fingerprint: z
        .string()
        .describe(
          "The release's text of it. If that is another, the deploy differs from the release.",
        ),
      note: z.string().optional().describe('Why the release was rejected.'),
    })
    .optional()
    .describe('The recent release that it was meant to be part of.'),
};

export const pendingSchema = ref.extend(pendingFields);

const changeSchema = pendingSchema
  .extend({
    ...analysis,
    definition,
    editsFromRelease: list(editSchema)
      .optional()
      .describe("How it differs from the release's text."),
  })
  .meta({ id: 'Change' });

const groupSchema = component('EditGroup', {
  id: z.string(),
  risk,
  edits: list(editSchema).describe('As they are in the first of the capabilities.'),
  findings: list(findingSchema).describe('Those within the edits.'),
  capabilities: list(pendingSchema),
  accepted: acceptanceSchema.optional().describe('Present if it needs no further decision.'),
});

/** What every page of a review says of the moment that it shows. */
const reviewFields = {
  revision: z.number(),
  digest: z.string().describe('At that revision.'),
  latestRevision: z.number(),
  status: z.enum(SERVER_STATUSES),
  earlierRejection: serverSchema.shape.earlierRejection,
  total: z.number().describe('Over all pages.'),
  risks: z.record(risk, z.number()).describe('How many of the total have each risk.'),
  settings: list(editSchema).describe(
    'How they differ from when the server was last approved. Of a release, its new URL.',
  ),
  byTeam: z
    .boolean()
    .describe("Whether its own team's admins decide, for their own gateways alone."),
  release: releaseSchema
    .optional()
    .describe('Present if a release is reviewed. `digest` is then its own.'),
  gone: list(ref).optional().describe('What a release no longer lists.'),
};

export const groupsPageSchema = pageOf(groupSchema).extend(reviewFields);
export const changesPageSchema = pageOf(changeSchema).extend(reviewFields);
