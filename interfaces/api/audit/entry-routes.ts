import { z } from 'zod';
import { permitted } from '../../../application/audit/rights.js';
import { readLeaves } from '../../../projections/audit-log/queries.js';
import type { Api, ApiContext } from '../api.js';
import { askerOf, signedIn } from '../guards.js';
import { cursorOf, pageOf, pageQuery } from '../paging.js';
import { entrySchema, filterQuery, tags } from './schemas.js';
import { entryView } from './views.js';

export function entryRoutes(api: Api, { sql }: ApiContext) {
  api.get('/audit', {
    config: signedIn,
    schema: {
      tags,
      summary: 'List the audit entries that you may read',
      querystring: z.strictObject({
        ...filterQuery,
        order: z.enum(['oldest', 'newest']).default('oldest'),
        ...pageQuery(z.int().min(0)),
      }),
      response: { 200: pageOf(entrySchema) },
    },
    async handler(request) {
      const asker = askerOf(request);
      const { order, cursor, limit, ...asked } = request.query;
      const range =
        order === 'newest' ? { newestFirst: true, end: cursor } : { start: (cursor ?? -1) + 1 };
      const filter = permitted(asker, asked);
      const { leaves, more } = await readLeaves(sql, { ...range, limit }, filter);
      return {
        items: leaves.map((leaf) => entryView(asker.access, leaf)),
        next: more ? cursorOf(leaves.at(-1)?.index) : null,
      };
    },
  });
}
