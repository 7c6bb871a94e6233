import { Readable } from 'node:stream';
import { z } from 'zod';
import { capabilityKind, count, definition, instant, slug, text } from '../fields.js';
import { pageOf } from '../paging.js';

export const tags = ['Audit'];

export const positive = count.refine((size) => size > 0, 'must be 1 or more');

const actions = z
  .string()
  .regex(/^[a-z_.]{1,100}\*?$/, 'must be an action, such as server.approve, or like server.*');

export const filterQuery = {
  team: slug.optional(),
  server: slug.optional(),
  actor: text(100).optional().meta({ description: "A person's id, or `system`." }),
  action: actions.optional(),
  except: actions.optional().meta({ description: 'To leave out, such as `calls.seal`.' }),
  target: text(200).optional().meta({ description: "The target's id." }),
  requestId: text(100).optional(),
  from: instant.optional().meta({ description: 'Inclusive.' }),
  to: instant.optional().meta({ description: 'Exclusive.' }),
};

export const entrySchema = z
  .object({
    index: z.number(),
    at: z.string(),
    actor: z.string().meta({ description: "A person's id, or `system`." }),
    actorName: z.string().optional(),
    action: z.string(),
    target: z.object({ type: z.string(), id: z.string(), slug: z.string().optional() }),
    targetName: z.string().optional().meta({ description: 'When the target is a person.' }),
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
  })
  .meta({ id: 'AuditEntry' });

const servedItem = z.object({
  server: z.string(),
  serverId: z.string(),
  kind: capabilityKind,
  name: z.string(),
  fingerprint: z.string(),
  definition,
  approval: z
    .object({
      index: z.number().meta({ description: 'Of its audit entry.' }),
      at: z.string(),
      actor: z.string(),
      actorName: z.string().optional(),
    })
    .nullable()
    .meta({ description: "Null where a team's gateway served that team's server as last read." }),
});

export const servedSchema = pageOf(servedItem).extend({
  at: z.string(),
  gateway: z.object({
    id: z.string(),
    slug: z.string(),
    name: z.string(),
    team: z.string().optional(),
    teamArchived: z.boolean().meta({ description: 'If so, it was out of service.' }),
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
