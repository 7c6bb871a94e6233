import { z } from 'zod';
import { liftBlock, setBlock } from '../../../application/servers/blocks.js';
import { capabilityRef } from '../../../domain/fields.js';
import type { ApiContext, Routes } from '../api.js';
import { pageOf } from '../paging.js';
import { blockSchema, blockView } from './block-views.js';
import { findsServer } from './lookups.js';
import { note } from './publishing-routes.js';

export function blockRoutes(route: Routes, { sql }: ApiContext) {
  route.post('/servers/:slug/blocks', setBlock, {
    summary: 'Stop one capability, or the whole server, on every gateway at once',
    body: z.strictObject({ capability: capabilityRef.optional(), note }),
    response: { 201: blockSchema },
    handler: async ({ asker, body, run }) => blockView(asker.access, await run(body)),
  });

  route.get('/servers/:slug/blocks', findsServer(sql), {
    summary: "List a server's blocks",
    response: { 200: pageOf(blockSchema) },
    handler: ({ asker, server: { blocks = [] } }) => ({
      items: blocks.map((block) => blockView(asker.access, block)),
      next: null,
    }),
  });

  route.delete('/servers/:slug/blocks/:id', liftBlock, {
    summary: 'Lift a block',
    handler: ({ params, run }) => run(params.id),
  });
}
