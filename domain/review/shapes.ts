import { z } from 'zod';
import { component, list } from '../fields.js';
import { FINDING_RULES } from './finding-rules.js';
import { RISKS } from './risk.js';
import { WORD_CHANGES } from './words.js';

export const risk = z.enum(RISKS);

export const editSchema = component('Edit', {
  id: z.string().describe('The same for the same edit in any definition.'),
  path: z.string().describe('A JSON Pointer. Empty for the definition as a whole.'),
  before: z.unknown().optional(),
  after: z.unknown().optional(),
  summary: z.string(),
  risk,
  reasons: list(z.string()).describe('Why the risk is high.'),
  words: list(z.object({ change: z.enum(WORD_CHANGES), text: z.string() }))
    .optional()
    .describe('How one text became the other.'),
});

export const findingSchema = component('Finding', {
  rule: z.enum(FINDING_RULES),
  path: z.string(),
  message: z.string(),
  in: z.enum(['value', 'key']).describe('The string at `path`, or the last key of `path`.'),
  start: z.number().describe('In UTF-16 code units.'),
  end: z.number(),
  introduced: z.boolean().describe('False if the earlier definition had it too.'),
});

export type Edit = Readonly<Omit<z.output<typeof editSchema>, 'words'>>;
export type Finding = Readonly<z.output<typeof findingSchema>>;
