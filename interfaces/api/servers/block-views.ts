import { z } from 'zod';
import type { Access } from '../../../domain/access/access.js';
import { capabilityKind, component } from '../../../domain/fields.js';
import type { Block } from '../../../domain/server/blocks.js';
import { decided, decidedView } from '../review/decision-views.js';

const blockedField = z
  .object({ kind: capabilityKind, name: z.string() })
  .optional()
  .describe('Absent if the whole server is blocked.');

/** A block as people outside its team see it, with no note. */
export const blockedSchema = z.object({
  server: z.string(),
  capability: blockedField,
  byPlatform: z.boolean(),
  at: z.string(),
});

export const blockSchema = component('Block', {
  id: z.string(),
  capability: blockedField,
  note: z.string(),
  byPlatform: z.boolean().describe('If so, only a platform admin can lift it.'),
  isInherited: z
    .boolean()
    .optional()
    .describe('True if it was set on an earlier server of this URL.'),
  ...decided,
});

export const blockView = (access: Access, block: Block): z.output<typeof blockSchema> => ({
  ...block,
  ...decidedView(access, block),
});
