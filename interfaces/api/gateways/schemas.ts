import { z } from 'zod';
import { MAX_GRANTS } from '../../../domain/gateway/managing.js';
import {
  MAX_SELECTED,
  SELECTION_LABELS,
  type Unserved,
} from '../../../domain/gateway/selecting.js';
import {
  capabilityKind,
  capabilityName,
  capabilityRef,
  component,
  id,
  name,
  slug,
  text,
} from '../fields.js';

const atMost = (max: number) => [max, `must have at most ${max} entries`] as const;

const capability = z.union(
  [capabilityName.transform((tool) => ({ kind: 'tool' as const, name: tool })), capabilityRef],
  "must be a tool's name, or {kind, name}",
);

const selection = z.strictObject({
  slug,
  serverId: id.optional().describe('Needed only to take up a slug that was reused.'),
  capabilities: z
    .array(capability)
    .min(1, "can't be empty: leave it out to select the whole server")
    .max(...atMost(MAX_SELECTED.capabilities))
    .optional(),
});

const grant = z.union(
  [z.strictObject({ team: slug }), z.strictObject({ person: id })],
  'must be {team: slug} or {person: id}',
);

const settings = {
  name,
  description: text(2000),
  servers: z.array(selection).max(...atMost(MAX_SELECTED.servers)),
  grants: z.array(grant).max(...atMost(MAX_GRANTS)),
};

export const gatewayInput = z.strictObject({
  ...settings,
  slug,
  team: slug.optional(),
  description: settings.description.default(''),
  grants: settings.grants.default([]),
});

export const gatewayEdit = z
  .strictObject({
    ...settings,
    expectedRevision: text(100).describe(
      'The `revision` that was read. If it has moved on, the answer is 409.',
    ),
  })
  .partial();

const unavailable = z
  .object({ reason: z.enum(Object.keys(SELECTION_LABELS) as Unserved[]), message: z.string() })
  .optional()
  .describe('Why it is not served.');

const selectionSchema = z.object({
  slug: z.string(),
  serverId: z.string(),
  capabilities: z
    .array(z.object({ kind: capabilityKind, name: z.string() }))
    .optional()
    .describe('Absent when the whole server is selected.'),
});

const gateway = {
  id: z.string(),
  slug: z.string(),
  name: z.string(),
  description: z.string(),
  team: z.string().optional().describe('Absent on a platform gateway.'),
  url: z.string(),
  mayUse: z.boolean(),
  mayManage: z.boolean(),
  revision: z.string().optional().describe('Opaque. For those who may manage it.'),
  servers: z.array(selectionSchema).describe('As an edit takes them.'),
  grants: z
    .array(z.union([z.object({ team: z.string() }), z.object({ person: z.string() })]))
    .optional()
    .describe('Of a platform gateway, for platform admins and auditors.'),
};

export const gatewaySchema = z.object(gateway).meta({ id: 'Gateway' });

export const gatewayDetailSchema = component('GatewayDetail', {
  ...gateway,
  serving: z
    .array(
      z.object({
        slug: z.string(),
        serverId: z.string(),
        unavailable,
        successorId: z
          .string()
          .optional()
          .describe("The server that now has a deleted one's slug, if it could be selected."),
        capabilities: z.array(
          z.object({
            kind: capabilityKind,
            name: z.string(),
            served: z.boolean(),
            fingerprint: z.string().optional(),
            unavailable,
          }),
        ),
      }),
    )
    .describe('What each entry of `servers` comes to now.'),
});
