import { z } from 'zod';
import type { Access } from '../../../domain/access/access.js';
import { component, time } from '../../../domain/fields.js';
import { rejectionOf, type Capability } from '../../../domain/server/capability-state.js';
import { rejectionId } from '../../../domain/server/digest.js';

export const rejectionField = component('Rejection', {
  id: z.string().describe('An override names it.'),
  note: z.string(),
  by: z.string().describe("A person's id."),
  byName: z.string().optional(),
  at: time,
})
  .optional()
  .describe('Present if the text that is listed is rejected.');

export function rejectionView({ people }: Access, capability: Capability) {
  const rejection = rejectionOf(capability);
  if (rejection === undefined) return undefined;
  const { note, by, at } = rejection;
  return { id: rejectionId(rejection), note, by, byName: people.get(by)?.name, at };
}
