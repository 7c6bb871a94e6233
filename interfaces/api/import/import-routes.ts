import { z } from 'zod';
import { previewImport } from '../../../application/servers/register-server.js';
import { MAX_URL_LENGTH } from '../../../domain/address/server-url.js';
import { IMPORT_LIMITS, SKIP_REASONS } from '../../../domain/import/entry.js';
import { allServers } from '../../../projections/history/server-queries.js';
import type { Api, ApiContext } from '../api.js';
import { slug } from '../fields.js';

const wanted = z.strictObject({ slug, url: z.string().max(MAX_URL_LENGTH) });

export const importPreviewSchema = z.object({
  standings: z
    .array(
      z.discriminatedUnion('action', [
        z.object({ action: z.literal('register') }),
        z.object({ action: z.literal('keep'), slug: z.string() }),
        z.object({ action: z.literal('skip'), reason: z.enum(SKIP_REASONS), message: z.string() }),
      ]),
    )
    .describe('One for each server, in the order given.'),
});

export function importRoutes(api: Api, { sql }: ApiContext) {
  const route = api('Servers');

  route.post('/teams/:team/import-preview', previewImport, {
    summary: 'Say which servers could be registered, without saving or contacting any',
    body: z.strictObject({ servers: z.array(wanted).max(IMPORT_LIMITS.entries) }),
    response: { 200: importPreviewSchema },
    handler: async ({ body, run }) => ({
      standings: await run(body.servers, await allServers(sql)),
    }),
  });
}
