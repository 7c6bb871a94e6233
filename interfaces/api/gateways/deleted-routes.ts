import { z } from 'zod';
import { readsPastGateways } from '../../../application/audit/rights.js';
import { anyPerson } from '../../../application/use-case.js';
import { component, slug, time } from '../../../domain/fields.js';
import { deletedGateways } from '../../../projections/audit-log/serving-queries.js';
import type { ApiContext, Routes } from '../api.js';
import { page, pageOf, pageQuery } from '../paging.js';

const deletedSchema = component('DeletedGateway', {
  id: z.string(),
  slug: z.string(),
  name: z.string(),
  team: z.string().optional().describe('Absent on a platform gateway.'),
  deletedAt: time,
});

export function deletedGatewayRoutes(route: Routes, { sql }: ApiContext) {
  route.get('/deleted-gateways', anyPerson, {
    summary: 'List the deleted gateways whose past you may read, by slug and then oldest first',
    query: z.strictObject({ slug: slug.optional(), ...pageQuery(z.tuple([slug, z.int()])) }),
    response: { 200: pageOf(deletedSchema) },
    async handler({ asker, query: { slug, cursor, limit } }) {
      const rows = [];
      for await (const deleted of deletedGateways(sql, slug, cursor)) {
        if (readsPastGateways(asker, deleted.team) && rows.push(deleted) > limit) break;
      }
      return page(rows, limit, (row) => [row.slug, row.revision]);
    },
  });
}
