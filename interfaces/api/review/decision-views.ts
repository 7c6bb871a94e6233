import { z } from 'zod';
import { actorName, type Access } from '../../../domain/access/access.js';
import { component, time } from '../../../domain/fields.js';
import {
  rejectionOf,
  type Acceptance,
  type Capability,
} from '../../../domain/server/capability-state.js';
import { rejectionId } from '../../../domain/server/digest.js';

export const decided = {
  by: z.string().describe("A person's id, `system` or a release token."),
  byName: z.string().optional(),
  at: time,
};

export const acceptanceSchema = component('Acceptance', decided);

export const decidedView = (access: Access, { by, at }: Omit<Acceptance, 'edits'>) => ({
  by,
  byName: actorName(access, by),
  at,
});

export const rejectionField = component('Rejection', {
  id: z.string().describe('An override names it.'),
  note: z.string(),
  ...decided,
})
  .optional()
  .describe('Present if the text that is listed is rejected.');

export function rejectionView(access: Access, capability: Capability) {
  const rejection = rejectionOf(capability);
  if (rejection === undefined) return undefined;
  return { id: rejectionId(rejection), note: rejection.note, ...decidedView(access, rejection) };
}
