import { z } from 'zod';
import { isRecord } from '../json/parsed-json.js';
import type { CapabilityKind } from './capability.js';
import { outputSchemaProblem } from './output-schema.js';
import { headerAnnotationProblem } from './parameter-headers.js';

// The strictest of what the official clients demand, in either era. Unknown fields are free.
// These are written out, not imported, so that an SDK upgrade cannot change what is served.

const text = z.string().optional();
const flag = z.boolean().optional();

const icon = z.object({
  src: z.string(),
  mimeType: text,
  sizes: z.array(z.string()).optional(),
  theme: z.enum(['light', 'dark']).optional(),
});
const described = z.object({
  name: z.string(),
  title: text,
  description: text,
  icons: z.array(icon).optional(),
});
const objectSchema = z.object({
  $schema: text,
  type: z.literal('object'),
  properties: z
    .custom(
      (value) => isRecord(value) && Object.values(value).every((v) => v && typeof v === 'object'),
      'expected an object whose values are objects',
    )
    .optional(),
  required: z.array(z.string()).optional(),
});
const readable = described.extend({
  mimeType: text,
  annotations: z
    .object({
      audience: z.array(z.enum(['user', 'assistant'])).optional(),
      priority: z.number().min(0).max(1).optional(),
      lastModified: z.iso.datetime({ offset: true }).optional(),
    })
    .optional(),
});

const SHAPES = {
  tool: described.extend({
    inputSchema: objectSchema,
    outputSchema: z
      .preprocess(
        (schema) => (describesObject(schema) ? schema : undefined),
        objectSchema.optional(),
      )
      .optional(),
    annotations: z
      .object({
        title: text,
        readOnlyHint: flag,
        destructiveHint: flag,
        idempotentHint: flag,
        openWorldHint: flag,
      })
      .optional(),
    execution: z
      .object({ taskSupport: z.enum(['required', 'optional', 'forbidden']).optional() })
      .optional(),
  }),
  prompt: described.extend({
    arguments: z
      .array(z.object({ name: z.string(), description: text, required: flag }))
      .optional(),
  }),
  resource: readable.extend({ size: z.number().optional() }),
  resource_template: readable,
} satisfies Record<CapabilityKind, z.ZodType>;

/** An `outputSchema` is served only if this holds. Any other is dropped, so it is never invalid. */
export function describesObject(schema: unknown): schema is Record<string, unknown> {
  return isRecord(schema) && schema.type === 'object';
}

/** Why a client would reject this entry, or the whole list with it. Quotes nothing from the entry. */
export function invalidReason(kind: CapabilityKind, entry: Record<string, unknown>) {
  const issue = SHAPES[kind].safeParse(entry).error?.issues[0];
  if (issue) return `${issue.path.join('.')}: ${issue.message.replace('Invalid input: ', '')}`;
  if (kind !== 'tool') return undefined;
  const input = headerAnnotationProblem(entry.inputSchema);
  if (input) return `inputSchema: ${input}`;
  const output = describesObject(entry.outputSchema) && outputSchemaProblem(entry.outputSchema);
  return output ? `outputSchema: ${output}` : undefined;
}
