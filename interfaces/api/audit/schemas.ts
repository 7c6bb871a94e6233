import { z } from 'zod';
import { slug, text, time } from '../fields.js';

export const tags = ['Audit'];

/** An index or a size in a query or a path. */
export const count = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a whole number')
  .transform(Number);

export const filterQuery = {
  team: slug.optional(),
  server: slug.optional(),
  actor: text(100).optional().meta({ description: "A person's id, or `system`." }),
  action: z
    .string()
    .regex(/^[a-z_.]{1,100}\*?$/, 'must be an action, such as server.approve, or like server.*')
    .optional(),
  target: text(200).optional().meta({ description: "The target's id." }),
  requestId: text(100).optional(),
  from: time.optional().meta({ description: 'Inclusive.' }),
  to: time.optional().meta({ description: 'Exclusive.' }),
};

export const entrySchema = z
  .object({
    index: z.number(),
    at: z.string(),
    actor: z.string().meta({ description: "A person's id, or `system`." }),
    actorName: z.string().optional(),
    action: z.string(),
    target: z.object({ type: z.string(), id: z.string(), slug: z.string().optional() }),
    targetName: z.string().optional().meta({ description: 'When the target is a person.' }),
    team: z.string().optional(),
    server: z.string().optional(),
    before: z.unknown().optional(),
    after: z.unknown(),
    requestId: z.string(),
    event: z.object({
      id: z.string(),
      type: z.string(),
      version: z.number(),
      stream: z.string(),
      revision: z.number(),
    }),
  })
  .meta({ id: 'AuditEntry' });
