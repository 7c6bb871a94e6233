import type { CapabilityKind } from '../capability/capability.js';

/**
 * What a value is, going by where it stands. A key means something only in its place: under
 * `properties`, `required` is a parameter's name, and under `default` it is data.
 */
export type Place =
  | CapabilityKind
  | 'hints'
  | 'execution'
  | 'arguments'
  | 'argument'
  /** `inputSchema` or `outputSchema` itself. */
  | 'root_schema'
  | 'schema'
  | 'properties'
  /** A list or a map of schemas, other than `properties`. */
  | 'schemas'
  | 'data';

const each = (place: Place, keys: string) => keys.split(' ').map((key) => [key, place] as const);

const IN_SCHEMA = new Map([
  ...each('properties', 'properties'),
  ...each('schemas', '$defs definitions patternProperties dependentSchemas'),
  ...each('schemas', 'allOf anyOf oneOf prefixItems'),
  ...each('schema', 'items additionalItems unevaluatedItems contains propertyNames'),
  ...each('schema', 'additionalProperties unevaluatedProperties not if then else'),
]);

const IN_TOOL = new Map([
  ...each('root_schema', 'inputSchema outputSchema'),
  ...each('hints', 'annotations'),
  ...each('execution', 'execution'),
]);

export const isSchema = (place: Place) => place === 'schema' || place === 'root_schema';

/** The place of the member `key` of a value at `place`. Whatever is not known is data. */
export function placeOf(place: Place, key: string): Place {
  if (place === 'tool') return IN_TOOL.get(key) ?? 'data';
  if (isSchema(place)) return IN_SCHEMA.get(key) ?? 'data';
  if (place === 'properties' || place === 'schemas') return 'schema';
  if (place === 'prompt' && key === 'arguments') return 'arguments';
  return place === 'arguments' ? 'argument' : 'data';
}
