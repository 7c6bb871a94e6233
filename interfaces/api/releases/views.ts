import { z } from 'zod';
import type { Access } from '../../../domain/access/access.js';
import { component, time } from '../../../domain/fields.js';
import {
  deadlineOf,
  RELEASE_STATUSES,
  releaseAt,
  type Release,
} from '../../../domain/release/release.js';
import { releaseRejectionId } from '../../../domain/server/digest.js';
import { reportSchema } from '../../../domain/server/events.js';
import {
  acceptanceSchema,
  decided,
  decidedView,
  rejectionField,
} from '../review/decision-views.js';

export const readingReport = reportSchema.pick({ skips: true, warnings: true }).shape;

export const releaseSchema = component('Release', {
  id: z.string(),
  label: z.string(),
  url: z.string().optional().describe('Where the server may move without another review.'),
  digest: z.string().describe('Names all that approving it approves.'),
  status: z
    .enum(RELEASE_STATUSES)
    .describe('It approves its definitions while `approved` or `rolling_out`.'),
  listed: z.number(),
  ...readingReport,
  submitted: acceptanceSchema,
  approval: z
    .object({
      ...decided,
      policy: z
        .enum(['cosmetic', 'nothing_new'])
        .optional()
        .describe('Why the system approved it.'),
      leftOut: z.number().describe('How many of its texts stood rejected, and were not approved.'),
    })
    .optional(),
  rejection: rejectionField,
  seenAt: time.optional().describe('When the server first listed it.'),
  expiresAt: time.optional().describe('When it expires, unless it is seen first.'),
  rollbackUntil: time.optional().describe('Until when what was approved before it may come back.'),
});

export function releaseView(access: Access, stored: Release): z.output<typeof releaseSchema> {
  const release = releaseAt(stored, Date.now());
  const { id, approval, rejection, rollback } = release;
  const deadline = deadlineOf(release);
  return {
    ...release,
    listed: release.definitions.length,
    submitted: decidedView(access, release.submitted),
    approval: approval && {
      ...decidedView(access, approval),
      policy: approval.policy,
      leftOut: approval.leftOut.length,
    },
    rejection: rejection && {
      ...decidedView(access, rejection),
      note: rejection.note,
      id: releaseRejectionId(id, rejection),
    },
    ...(deadline !== undefined && {
      [rollback ? 'rollbackUntil' : 'expiresAt']: new Date(deadline).toISOString(),
    }),
  };
}
