import { z } from 'zod';
import { anyPerson } from '../../../application/use-case.js';
import { capabilityKind, capabilityName, definition, slug, text } from '../../../domain/fields.js';
import { catalogServers, searchCatalog } from '../../../projections/approved-catalog/queries.js';
import type { ApiContext, Routes } from '../api.js';
import { pageful, parsedDefinitions } from '../large-pages.js';
import { page, pageOf, pageQuery } from '../paging.js';

export const entrySchema = z.object({
  server: z.string(),
  kind: capabilityKind,
  name: z.string(),
  fingerprint: z.string(),
  definition,
});

export const catalogServerSchema = z.object({
  slug: z.string(),
  name: z.string(),
  description: z.string(),
  team: z.string(),
  capabilities: z.number(),
});

export function catalogRoutes(route: Routes, { sql }: ApiContext) {
  route.get('/catalog', anyPerson, {
    summary: 'Search the approved capabilities',
    query: z.strictObject({
      server: slug.optional(),
      kind: capabilityKind.optional(),
      q: text(200).optional().describe('Words that must all occur.'),
      ...pageQuery(z.tuple([slug, capabilityKind, capabilityName])),
    }),
    response: { 200: pageOf(entrySchema) },
    async handler({ query: { q: search, cursor: after, limit, ...filter } }) {
      const rows = await searchCatalog(sql, { ...filter, search, after, limit: limit + 1 });
      const items = await pageful(parsedDefinitions(rows.slice(0, limit)));
      const { next } = page(rows, items.length, ({ server, kind, name }) => [server, kind, name]);
      return { items, next };
    },
  });

  route.get('/catalog/servers', anyPerson, {
    summary: 'List the servers that have approved capabilities',
    query: z.strictObject(pageQuery(slug)),
    response: { 200: pageOf(catalogServerSchema) },
    async handler({ query: { cursor, limit } }) {
      const rows = await catalogServers(sql, cursor, limit + 1);
      const items = rows.map(({ server, capabilities }) => ({ ...server, capabilities }));
      return page(items, limit, (item) => item.slug);
    },
  });
}
