import type { ISql } from 'postgres';
import { z } from 'zod';
import { requirePastGateway } from '../../../application/audit/rights.js';
import { paced } from '../../../application/main-thread.js';
import { anyPerson } from '../../../application/use-case.js';
import type { CapabilityRef } from '../../../domain/capability/capability.js';
import { isUnportable } from '../../../domain/capability/input-schema.js';
import {
  capabilityKind,
  capabilityName,
  definition,
  id,
  instant,
  text,
  TIME_RANGE,
} from '../../../domain/fields.js';
import type { Gateway, Selection } from '../../../domain/gateway/gateway.js';
import { servedBy } from '../../../domain/gateway/selecting.js';
import { audienceFor } from '../../../domain/gateway/use.js';
import { invalid } from '../../../domain/refusal.js';
import { isSameTarget } from '../../../domain/server/blocks.js';
import { wasEverApproved } from '../../../domain/server/capability-state.js';
import { approvedForTeam } from '../../../domain/server/serving.js';
import {
  approvalsAt,
  deletedGateways,
  gatewayAt,
  ownServersAt,
  registrationAt,
  wasArchived,
} from '../../../projections/audit-log/serving-queries.js';
import { requireSameBuild } from '../../../projections/audit-log/tree-queries.js';
import { capabilitiesAt, definitionTexts } from '../../../projections/history/queries.js';
import type { Routes } from '../api.js';
import { pageful } from '../large-pages.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { blockedSchema } from '../servers/block-views.js';
import { withDefinitions } from '../servers/lookups.js';
import type { AuditContext } from './context.js';

/** How far ahead of this replica's clock the asker's may be. */
const CLOCK_AHEAD_MS = 60_000;

/** The moment, then the server's key, the kind and the name of the last item. */
const cursorKey = z.tuple([
  z.int().min(TIME_RANGE.min).max(TIME_RANGE.max),
  text(100),
  capabilityKind,
  capabilityName,
]);

const servedItem = z.object({
  server: z.string(),
  serverId: z.string(),
  kind: capabilityKind,
  name: z.string(),
  fingerprint: z.string(),
  definition,
  approval: z
    .object({
      index: z.number().describe('Of its audit entry.'),
      at: z.string(),
      actor: z.string(),
      actorName: z.string().optional(),
    })
    .nullable()
    .describe("Null where a team's gateway served that team's server as last read."),
});

const servedSchema = pageOf(servedItem).extend({
  blocks: z
    .array(blockedSchema)
    .describe('What was selected and blocked then, of the servers that begin on this page.'),
  at: z.string(),
  gateway: z.object({
    id: z.string(),
    slug: z.string(),
    name: z.string(),
    team: z.string().optional(),
    teamArchived: z.boolean().describe('If so, it was out of service.'),
  }),
});

const keyOf = ({ slug, serverId }: Selection) => `${slug} ${serverId}`;

async function servedOf(
  sql: ISql,
  { gateway, at }: { gateway: Gateway; at: number },
  selection: Selection,
  after: readonly [kind: string, name: string] | undefined,
) {
  const past = await registrationAt(sql, selection.serverId, at);
  if (past === undefined) return { rows: [], blocks: [] };
  const { server, revision } = past;
  const teamArchived = await wasArchived(sql, server.team, at);
  const listed = await capabilitiesAt(sql, server.id, revision, { after });
  const selected = servedBy(
    gateway,
    selection,
    { ...server, teamArchived, ownServers: await ownServersAt(sql, at) },
    listed,
  );
  const served = [];
  const texts = await definitionTexts(
    sql,
    gateway.portable ? selected.map(({ fingerprint }) => fingerprint) : [],
  );
  for await (const capability of paced(gateway.id, selected)) {
    const text = texts.get(capability.fingerprint);
    if (text === undefined || !isUnportable(capability.kind, text)) served.push(capability);
  }
  const isOwn = audienceFor(gateway, server) === 'team';
  const approvals = await approvalsAt(sql, server.id, revision, served, isOwn);
  const rows = served.map((capability, place) => {
    const approved = isOwn ? approvedForTeam(server, capability) : capability.approved;
    return {
      ...capability,
      selection,
      approval: approved === capability.fingerprint ? approvals[place] : undefined,
    };
  });
  // Another team's gateway learns only of names that were approved.
  const isShown = (ref: CapabilityRef) =>
    (selection.capabilities?.some((each) => isSameTarget(each, ref)) ?? true) &&
    (isOwn || listed.some((each) => isSameTarget(each, ref) && wasEverApproved(each)));
  const blocks = (after ? [] : (server.blocks ?? []))
    .filter(({ capability }) => !capability || isShown(capability))
    .map((block) => ({ ...block, server: selection.slug }));
  return { rows, blocks };
}

/** Just before the gateway `id` was deleted, or else now. */
async function lastMoment(sql: ISql, slug: string, id: string | undefined) {
  for await (const deleted of id ? deletedGateways(sql, slug) : []) {
    if (deleted.id === id) return Date.parse(deleted.deletedAt) - 1;
  }
  return Date.now();
}

export function servedRoutes(route: Routes, { sql, tree }: AuditContext) {
  route.get('/audit/gateways/:slug/served', anyPerson, {
    summary: 'List what a gateway could serve at a time, and who approved each item',
    query: z.strictObject({
      at: instant.optional().describe('By default now, or the last moment of a deleted `id`.'),
      id: id.optional().describe('The gateway meant. Without it, whichever had the slug then.'),
      ...pageQuery(cursorKey),
    }),
    response: { 200: servedSchema },
    async handler({ asker, params, query: { at: asked, id, cursor, limit } }) {
      const extent = await tree.complete();
      const at =
        cursor?.[0] ?? (asked ? Date.parse(asked) : await lastMoment(sql, params.slug, id));
      if (at > Date.now() + CLOCK_AHEAD_MS) throw invalid('at', 'is in the future');
      const holder = await gatewayAt(sql, params.slug, at);
      const gateway = requirePastGateway(asker, id && holder?.id !== id ? undefined : holder);
      const teamArchived = gateway.team !== undefined && (await wasArchived(sql, gateway.team, at));

      const selections = (teamArchived ? [] : gateway.servers)
        .filter((selection) => cursor === undefined || keyOf(selection) >= cursor[1])
        .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
      const { rows, blocks }: Awaited<ReturnType<typeof servedOf>> = { rows: [], blocks: [] };
      const reached: { key: string; blocks: typeof blocks }[] = [];
      for (const selection of selections) {
        const after =
          cursor?.[1] === keyOf(selection) ? ([cursor[2], cursor[3]] as const) : undefined;
        const found = await servedOf(sql, { gateway, at }, selection, after);
        reached.push({ key: keyOf(selection), blocks: found.blocks });
        if (rows.push(...found.rows) > limit) break;
      }
      const defined = await pageful(withDefinitions(sql, rows.slice(0, limit)));
      const { next } = page(rows, defined.length, (row) => [
        at,
        keyOf(row.selection),
        row.kind,
        row.name,
      ]);
      await requireSameBuild(sql, extent);
      // A server's blocks go on the page on which it begins.
      const lastKey = next === null ? undefined : keyOf(defined.at(-1)?.selection as Selection);
      blocks.push(
        ...reached.flatMap((each) => (each.key <= (lastKey ?? each.key) ? each.blocks : [])),
      );

      const { people } = asker.access;
      const views = defined.map(({ selection, approval, ...capability }) => ({
        ...capability,
        server: selection.slug,
        serverId: selection.serverId,
        approval: approval ? { ...approval, actorName: people.get(approval.actor)?.name } : null,
      }));
      const moment = new Date(at).toISOString();
      return { at: moment, gateway: { ...gateway, teamArchived }, items: views, blocks, next };
    },
  });
}
