import { z } from 'zod';
import { isContainer, isRecord, memberOf } from '../json/parsed-json.js';
import { appFactsOf, PAGE_SCHEME } from './apps.js';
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
      // `true` and `false` are schemas too, and are served as objects that mean the same.
      (value) =>
        isRecord(value) &&
        Object.values(value).every((v) => isContainer(v) || typeof v === 'boolean'),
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

const tool = described.extend({
  inputSchema: objectSchema,
  outputSchema: z
    .preprocess((schema) => (describesObject(schema) ? schema : undefined), objectSchema.optional())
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
  _meta: z
    .object({
      ui: z
        .object({
          resourceUri: z.string().startsWith(PAGE_SCHEME).optional(),
          visibility: z.array(z.enum(['model', 'app'])).optional(),
        })
        .optional(),
    })
    .optional(),
});
const prompt = described.extend({
  arguments: z.array(z.object({ name: z.string(), description: text, required: flag })).optional(),
});

type Rule = (entry: Record<string, unknown>) => string | undefined;

const shaped =
  (shape: z.ZodType): Rule =>
  (entry) => {
    const issue = shape.safeParse(entry).error?.issues[0];
    return issue && `${issue.path.join('.')}: ${issue.message.replace('Invalid input: ', '')}`;
  };

const usableSchemas: Rule = ({ inputSchema, outputSchema }) => {
  const input = headerAnnotationProblem(inputSchema);
  if (input) return `inputSchema: ${input}`;
  const output = describesObject(outputSchema) && outputSchemaProblem(outputSchema);
  return output ? `outputSchema: ${output}` : undefined;
};

const worksWithoutTasks: Rule = ({ execution }) =>
  isRecord(execution) && execution.taskSupport === 'required'
    ? 'execution.taskSupport: the tool works only as a task, and gateways do not relay tasks'
    : undefined;

const isPinned: Rule = (entry) => {
  const problem = memberOf(appFactsOf(entry).pin, 'problem');
  return typeof problem === 'string' ? problem : undefined;
};

/** The validity column of `KINDS`. It stands apart because the console must not load zod. */
const RULES: Record<CapabilityKind, readonly Rule[]> = {
  tool: [shaped(tool), usableSchemas, worksWithoutTasks],
  prompt: [shaped(prompt)],
  resource: [shaped(readable.extend({ size: z.number().optional() })), isPinned],
  resource_template: [shaped(readable)],
  instructions: [],
};

/** An `outputSchema` is served only if this holds. Any other is dropped, so it is never invalid. */
export function describesObject(schema: unknown): schema is Record<string, unknown> {
  return isRecord(schema) && schema.type === 'object';
}

/** Why an entry is never served: a client would reject it, or could not use it. Quotes no value. */
export const invalidReason = (kind: CapabilityKind, entry: Record<string, unknown>) =>
  RULES[kind].reduce<string | undefined>((reason, rule) => reason ?? rule(entry), undefined);
