import { isRecord } from '../json/parsed-json.js';
import { members, stringOf, type RawJson } from '../json/raw-json.js';
import { isHeaderName } from '../server/header-rules.js';

const ANNOTATION = 'x-mcp-header';
const PLAIN_VALUE = /^[!-~](?:[ -~]*[!-~])?$/;
const MIRRORED_TYPES: readonly unknown[] = ['string', 'integer', 'boolean'];

/** JSON Schema keywords that hold a schema or a list of them, and those that hold them by name. */
const SUBSCHEMAS = [
  'items prefixItems additionalItems unevaluatedItems contains contentSchema',
  'additionalProperties unevaluatedProperties propertyNames',
  'oneOf anyOf allOf not if then else',
].flatMap((keywords) => keywords.split(' '));
const SCHEMA_MAPS = 'patternProperties dependentSchemas dependencies $defs definitions'.split(' ');

/** An argument that a tool wants mirrored into a header. */
export interface HeaderParameter {
  /** `Mcp-Param-` and the annotation. */
  readonly header: string;
  /** The keys that lead to the argument from the top of the arguments. */
  readonly path: readonly string[];
}

interface Annotated {
  readonly schema: Record<string, unknown>;
  /** There is no path when anything other than `properties` leads to the schema. */
  readonly path: readonly string[] | undefined;
}

function annotatedIn(schema: unknown, path: Annotated['path'], found: Annotated[] = []) {
  if (!isRecord(schema)) return found;
  if (ANNOTATION in schema) found.push({ schema, path });
  const named = (value: unknown) => (isRecord(value) ? Object.entries(value) : []);
  for (const [keyword, value] of Object.entries(schema)) {
    if (keyword === 'properties') {
      for (const [key, child] of named(value)) annotatedIn(child, path && [...path, key], found);
    } else if (SCHEMA_MAPS.includes(keyword)) {
      for (const [, child] of named(value)) annotatedIn(child, undefined, found);
    } else if (SUBSCHEMAS.includes(keyword)) {
      for (const child of [value].flat()) annotatedIn(child, undefined, found);
    }
  }
  return found;
}

/** Why clients must reject a tool for the `x-mcp-header` annotations in its `inputSchema`. */
export function headerAnnotationProblem(inputSchema: unknown): string | undefined {
  const taken = new Set<string>();
  for (const { schema, path } of annotatedIn(inputSchema, [])) {
    const name = schema[ANNOTATION];
    if (!path?.length) return `${ANNOTATION} is on a schema that properties alone do not lead to`;
    if (typeof name !== 'string' || !isHeaderName(name))
      return `${ANNOTATION} is not a header name`;
    if (!MIRRORED_TYPES.includes(schema.type)) {
      return `${ANNOTATION} is on a parameter that is not a string, an integer or a boolean`;
    }
    if (taken.has(name.toLowerCase())) return `${ANNOTATION} names the same header twice`;
    taken.add(name.toLowerCase());
  }
  return undefined;
}

/** The mirrored parameters of a tool, from its definition's text. Work this out once, not per call. */
export function headerParameters(definition: string): HeaderParameter[] {
  if (!definition.includes(ANNOTATION)) return [];
  const { inputSchema } = JSON.parse(definition) as { inputSchema?: unknown };
  if (headerAnnotationProblem(inputSchema)) return [];
  return annotatedIn(inputSchema, []).map(({ schema, path = [] }) => ({
    header: `Mcp-Param-${String(schema[ANNOTATION])}`,
    path,
  }));
}

/**
 * The headers for one call. An absent, null or composite argument has none. Arguments that repeat
 * a mirrored key are refused: the server might act on one value while the header shows the other.
 */
export function parameterHeaders(
  parameters: readonly HeaderParameter[],
  args: RawJson | undefined,
): { readonly headers: Record<string, string> } | { readonly problem: string } {
  const headers: Record<string, string> = {};
  const top = argumentAt(args);
  for (const { header, path } of parameters) {
    let argument: Argument | undefined = top;
    for (const key of path) {
      argument = argument?.member(key);
      if (argument?.isRepeated)
        return { problem: `The argument ${path.join('.')} is given twice.` };
    }
    const text = primitiveText(argument?.json);
    if (text !== undefined) headers[header] = headerValue(text);
  }
  return { headers };
}

interface Argument {
  readonly json: RawJson | undefined;
  readonly isRepeated: boolean;
  member(key: string): Argument | undefined;
}

/** Scans each object once, however many parameters lie inside it. */
function argumentAt(json: RawJson | undefined, isRepeated = false): Argument {
  const repeated = new Set<string>();
  const visited = new Map<string, Argument>();
  const inside = members(json, (key) => repeated.add(key));
  function member(key: string) {
    if (!inside?.has(key)) return undefined;
    const argument = visited.get(key) ?? argumentAt(inside.get(key), repeated.has(key));
    visited.set(key, argument);
    return argument;
  }
  return { json, isRepeated, member };
}

function primitiveText(json: RawJson | undefined): string | undefined {
  if (json === undefined || /^[n[{]/.test(json)) return undefined;
  return stringOf(json) ?? (Number.isSafeInteger(Number(json)) ? String(Number(json)) : json);
}

/** Text as the value of `Mcp-Name` or `Mcp-Param-*`: itself where that is safe, otherwise Base64. */
export function headerValue(text: string): string {
  const looksEncoded = text.startsWith('=?base64?') && text.endsWith('?=');
  if (PLAIN_VALUE.test(text) && !looksEncoded) return text;
  return `=?base64?${Buffer.from(text).toString('base64')}?=`;
}
