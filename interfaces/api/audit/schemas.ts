import { Readable } from 'node:stream';
import { z } from 'zod';
import { capabilityKind, component, count, definition, instant, slug, text } from '../fields.js';
import { pageOf } from '../paging.js';

export const tags = ['Audit'];

export const positive = count.refine((size) => size > 0, 'must be 1 or more');

const actions = z
  .string()
  .regex(/^[a-z_.]{1,100}\*?$/, 'must be an action, such as server.approve, or like server.*');

export const filterQuery = {
  team: slug.optional(),
  server: slug.optional(),
  actor: text(100).optional().describe("A person's id, or `system`."),
  action: actions.optional(),
  except: actions.optional().describe('To leave out, such as `calls.seal`.'),
  target: text(200).optional().describe("The target's id."),
  requestId: text(100).optional(),
  from: instant.optional().describe('Inclusive.'),
  to: instant.optional().describe('Exclusive.'),
};

export const entrySchema = component('AuditEntry', {
  index: z.number(),
  at: z.string(),
  actor: z.string().describe("A person's id, or `system`."),
  actorName: z.string().optional(),
  action: z.string(),
  target: z.object({ type: z.string(), id: z.string(), slug: z.string().optional() }),
  targetName: z.string().optional().describe('When the target is a person.'),
  team: z.string().optional(),
  server: z.string().optional(),
  before: z.unknown().optional(),
  after: z.unknown(),
  requestId: z.string(),
  event: z.object({
    id: z.string(),
    type: z.string(),
    version: z.number(),
    stream: z.string(),
    revision: z.number(),
  }),
});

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

export const servedSchema = pageOf(servedItem).extend({
  at: z.string(),
  gateway: z.object({
    id: z.string(),
    slug: z.string(),
    name: z.string(),
    team: z.string().optional(),
    teamArchived: z.boolean().describe('If so, it was out of service.'),
  }),
});

const textBody: z.ZodType<string | Readable> = z.string();

/** Takes the next chunk only when the client has room for it. */
export const bodyOf = (chunks: AsyncIterable<string>) =>
  Readable.from(chunks, { objectMode: false });

/** An answer that is text, whole or streamed, in one of these media types. */
export const textAnswer = (description: string, ...types: string[]) => ({
  200: {
    description,
    content: Object.fromEntries(types.map((type) => [type, { schema: textBody }])),
  },
});
