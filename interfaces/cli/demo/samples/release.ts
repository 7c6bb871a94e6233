import type { Prompt, Resource, Tool } from '@modelcontextprotocol/sdk/types.js';

/** All that a sample server lists at one time. Every sample is invented. */
export interface Release {
  readonly tools: readonly Tool[];
  readonly prompts?: readonly Prompt[];
  readonly resources?: readonly Resource[];
  /** The server's answers, by the name or URI that is asked for. */
  readonly answers: Readonly<Record<string, string>>;
}

export const text = (description: string) => ({ type: 'string', description });

export const tool = (
  name: string,
  effect: 'reads' | 'writes' | 'destroys',
  description: string,
  required: Record<string, object>,
): Tool => ({
  name,
  description,
  inputSchema: { type: 'object', properties: required, required: Object.keys(required) },
  annotations:
    effect === 'reads'
      ? { readOnlyHint: true }
      : { readOnlyHint: false, destructiveHint: effect === 'destroys' },
});

type Edit = (tool: Tool) => Tool;

/** The next release, with each tool passed through the edit of its name or else through `*`. */
export const edited = (release: Release, edits: Record<string, Edit>, ...added: Tool[]) => ({
  ...release,
  tools: [...release.tools.map((one) => (edits[one.name] ?? edits['*'])?.(one) ?? one), ...added],
});

export const saying =
  (more: string): Edit =>
  (one) => ({ ...one, description: `${one.description} ${more}` });

/** Adds or replaces a parameter, if `when` holds for the one that is there. */
export const withParameter =
  (name: string, schema: object, when = (_?: object) => true): Edit =>
  (one) => {
    const { properties } = one.inputSchema;
    if (!when(properties?.[name])) return one;
    const inputSchema = { ...one.inputSchema, properties: { ...properties, [name]: schema } };
    return { ...one, inputSchema };
  };
