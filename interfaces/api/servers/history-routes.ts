import { z } from 'zod';
import { capabilityStatus } from '../../../domain/server/capability-state.js';
import { capabilitiesAt, serverHistory } from '../../../projections/history/queries.js';
import type { Api, ApiContext } from '../api.js';
import { capabilityKind, capabilityName } from '../fields.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { readsServer } from './guards.js';
import { moment, resolveMoment, withDefinitions } from './past.js';
import { capabilitySchema, historyEntrySchema } from './schemas.js';

export function historyRoutes(api: Api, { sql }: ApiContext) {
  const route = api('History');

  route.get('/servers/:slug/capabilities', readsServer(sql), {
    summary: "List a server's capabilities, now or at any moment",
    query: z.strictObject({
      at: moment.optional(),
      kind: capabilityKind.optional(),
      ...pageQuery(z.tuple([z.int().min(0), capabilityKind, capabilityName])),
    }),
    response: { 200: pageOf(capabilitySchema).extend({ revision: z.number() }) },
    async handler({ server: { id }, query: { at, kind, cursor, limit } }) {
      // The cursor holds the revision, so every page shows the same moment.
      const revision = cursor?.[0] ?? (await resolveMoment(sql, id, 'at', at));
      const after = cursor && ([cursor[1], cursor[2]] as const);
      const rows = await capabilitiesAt(sql, id, revision, { kind, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, (last) => [revision, last.kind, last.name]);
      const views = (await withDefinitions(sql, items)).map((capability) => ({
        ...capability,
        status: capabilityStatus(capability),
        approvedFingerprint: capability.approved,
      }));
      return { items: views, next, revision };
    },
  });

  route.get('/servers/:slug/history', readsServer(sql), {
    summary: "List a server's events, oldest first",
    query: z.strictObject(pageQuery(z.int())),
    response: { 200: pageOf(historyEntrySchema) },
    async handler({ asker, server, query: { cursor = -1, limit } }) {
      const { people } = asker.access;
      const rows = await serverHistory(sql, server.id, cursor, limit + 1);
      const named = rows.map((row) => ({ ...row, actorName: people.get(row.actor)?.name }));
      return page(named, limit, ({ revision }) => revision);
    },
  });
}
