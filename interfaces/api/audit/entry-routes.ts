import { z } from 'zod';
import { permitted } from '../../../application/audit/rights.js';
import { anyPerson } from '../../../application/use-case.js';
import { readLeaves } from '../../../projections/audit-log/queries.js';
import type { Api, ApiContext } from '../api.js';
import { cursorOf, pageOf, pageQuery } from '../paging.js';
import { entrySchema, filterQuery } from './schemas.js';
import { entryView } from './views.js';

export function entryRoutes(api: Api, { sql }: ApiContext) {
  const route = api('Audit');

  route.get('/audit', anyPerson, {
    summary: 'List the audit entries that you may read',
    query: z.strictObject({
      ...filterQuery,
      order: z.enum(['oldest', 'newest']).default('oldest'),
      ...pageQuery(z.int().min(0)),
    }),
    response: { 200: pageOf(entrySchema) },
    async handler({ asker, query: { order, cursor, limit, ...asked } }) {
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
