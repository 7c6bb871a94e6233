import type { ISql } from 'postgres';
import { z } from 'zod';
import { invalid } from '../../../domain/refusal.js';
import { capabilityStatus } from '../../../domain/server/capability-state.js';
import {
  capabilitiesAt,
  definitionTexts,
  revisionAt,
  serverHistory,
  type Moment,
} from '../../../projections/history/queries.js';
import type { Api, ApiContext } from '../api.js';
import { capabilityKind, slugParams as params, text } from '../fields.js';
import { callerOf, onServer, serverOf } from '../guards.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { capabilitySchema, historyEntrySchema, moment } from './schemas.js';

const tags = ['History'];

/** The revision that `at` names; -1 before the registration. One still to come is refused. */
export async function resolveMoment(sql: ISql, serverId: string, field: string, at?: Moment) {
  const revision = await revisionAt(sql, serverId, at);
  if (revision !== undefined && at && 'revision' in at && at.revision > revision) {
    throw invalid(field, `is past the latest revision, which is ${revision}`);
  }
  return revision ?? -1;
}

export function historyRoutes(api: Api, { sql }: ApiContext) {
  api.get('/servers/:slug/capabilities', {
    config: onServer('read'),
    schema: {
      tags,
      summary: "List a server's capabilities, now or at any moment",
      params,
      querystring: z.strictObject({
        at: moment.optional(),
        kind: capabilityKind.optional(),
        ...pageQuery(z.tuple([z.int().min(0), capabilityKind, text(1000)])),
      }),
      response: { 200: pageOf(capabilitySchema).extend({ revision: z.number() }) },
    },
    async handler(request) {
      const { id } = serverOf(request);
      const { at, kind, cursor, limit } = request.query;
      // The cursor holds the revision, so every page shows the same moment.
      const revision = cursor?.[0] ?? (await resolveMoment(sql, id, 'at', at));
      const after = cursor && ([cursor[1], cursor[2]] as const);
      const rows = await capabilitiesAt(sql, id, revision, { kind, after, limit: limit + 1 });
      const { items, next } = page(rows, limit, (last) => [revision, last.kind, last.name]);
      const texts = await definitionTexts(
        sql,
        items.map(({ fingerprint }) => fingerprint),
      );
      const views = items.map((capability) => ({
        ...capability,
        status: capabilityStatus(capability),
        approvedFingerprint: capability.approved,
        definition: JSON.parse(texts.get(capability.fingerprint) ?? '') as unknown,
      }));
      return { items: views, next, revision };
    },
  });

  api.get('/servers/:slug/history', {
    config: onServer('read'),
    schema: {
      tags,
      summary: "List a server's events, oldest first",
      params,
      querystring: z.strictObject(pageQuery(z.int())),
      response: { 200: pageOf(historyEntrySchema) },
    },
    async handler(request) {
      const { people } = callerOf(request).access;
      const { cursor = -1, limit } = request.query;
      const rows = await serverHistory(sql, serverOf(request).id, cursor, limit + 1);
      const named = rows.map((row) => ({ ...row, actorName: people.get(row.actor)?.name }));
      return page(named, limit, ({ revision }) => revision);
    },
  });
}
