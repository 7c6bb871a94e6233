import { z } from 'zod';
import { rebuildReadModels, type Rebuilds } from '../../../application/rebuild-read-models.js';
import {
  PROJECTION_STATES,
  projectionStatuses,
} from '../../../projections/runner/status-queries.js';
import type { Api, ApiContext } from '../api.js';
import { time } from '../fields.js';
import { guardOf, readsPlatform, run } from '../guards.js';
import { pageOf } from '../paging.js';

const tags = ['Operations'];

export const projectionSchema = z
  .object({
    name: z.string(),
    version: z.number(),
    state: z.enum(PROJECTION_STATES),
    lagSeconds: z
      .number()
      .nullable()
      .meta({ description: 'How long ago it last held the whole log. Null if it never has.' }),
    error: z.string().nullable().meta({ description: 'Why it has halted.' }),
    rebuild: z
      .object({
        requestedAt: time,
        events: z.number(),
        reachedAt: time.nullable().meta({ description: 'When its latest event was written.' }),
        error: z.string().nullable(),
      })
      .optional(),
  })
  .meta({ id: 'Projection' });

export function projectionRoutes(api: Api, { sql }: ApiContext, rebuilds: Rebuilds) {
  const statuses = async () => ({ items: await projectionStatuses(sql), next: null });

  api.get('/projections', {
    config: readsPlatform,
    schema: {
      tags,
      summary: "Show each read model's lag, halt and rebuild",
      response: { 200: pageOf(projectionSchema) },
    },
    handler: statuses,
  });

  api.post('/projections/rebuild', {
    config: guardOf(rebuildReadModels),
    schema: {
      tags,
      summary: 'Rebuild read models, all by default, beside the live ones',
      body: z.strictObject({ names: z.array(z.string()).min(1).max(100).optional() }),
      response: { 202: pageOf(projectionSchema) },
    },
    async handler(request) {
      await run(request, rebuildReadModels, rebuilds, request.body.names);
      return statuses();
    },
  });
}
