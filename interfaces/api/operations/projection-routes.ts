import { z } from 'zod';
import { rebuildReadModels, type Rebuilds } from '../../../application/rebuild-read-models.js';
import { asPlatformReader } from '../../../application/use-case.js';
import { component, time } from '../../../domain/fields.js';
import { PROJECTION_STATES, projectionStatuses } from '../../../projections/runner/queries.js';
import type { ApiContext, Routes } from '../api.js';
import { pageOf } from '../paging.js';

export const projectionSchema = component('Projection', {
  name: z.string(),
  version: z.number(),
  state: z.enum(PROJECTION_STATES),
  lagSeconds: z
    .number()
    .nullable()
    .describe('How long ago it last held the whole log. Null if it never has.'),
  error: z.string().nullable().describe('Why it has halted.'),
  rebuild: z
    .object({
      requestedAt: time,
      events: z.number(),
      reachedAt: time.nullable().describe('When its latest event was written.'),
      error: z.string().nullable(),
    })
    .optional(),
});

export function projectionRoutes(route: Routes, { sql }: ApiContext, rebuilds: Rebuilds) {
  const statuses = async () => ({ items: await projectionStatuses(sql), next: null });

  route.get('/projections', asPlatformReader, {
    summary: "Show each read model's lag, halt and rebuild",
    response: { 200: pageOf(projectionSchema) },
    handler: statuses,
  });

  route.post('/projections/rebuild', rebuildReadModels, {
    summary: 'Rebuild read models, all by default, beside the live ones',
    body: z.strictObject({ names: z.array(z.string()).min(1).max(100).optional() }),
    response: { 202: pageOf(projectionSchema) },
    async handler({ body, run }) {
      await run(rebuilds, body.names);
      return statuses();
    },
  });
}
