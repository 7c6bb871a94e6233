// The v1 client compiles every `outputSchema` with Ajv while listing, and one that does not compile
// fails the whole list. This predicts that in one pass: compiling a server's schemas here would
// generate and run code from untrusted text, at a cost that the server chooses.
import uri from 'fast-uri';
import { isRecord, keysOf, memberOf, pointerKey } from '../json/parsed-json.js';

type Schema = Record<string, unknown>;

// These limits keep the check itself cheap. A deadline cannot interrupt the engine's own parsers.
const MAX_UNICODE_CLASSES = 1000;
const MAX_URI_LENGTH = 2048;
const MAX_URI_CHARACTERS = 500_000;

/** Ends a check that has passed one of its limits. */
class TooCostly extends Error {}

const TYPES: readonly unknown[] = 'string number integer boolean null object array'.split(' ');
const ANCHOR = /^[a-z_][-a-z0-9._]*$/i;
const ONE_SCHEMA = 'additionalItems contains propertyNames additionalProperties not if then else';
const SCHEMA_LISTS = 'allOf anyOf oneOf';
const SCHEMA_MAPS = 'properties patternProperties dependencies';

const isString = (value: unknown) => typeof value === 'string';
const isBoolean = (value: unknown) => typeof value === 'boolean';
const isSchema = (value: unknown) => isRecord(value) || isBoolean(value);
const isSchemaList = (value: unknown) => Array.isArray(value) && value.every(isSchema);
const isNames = (value: unknown) => Array.isArray(value) && value.every(isString);
const isMapOf = (value: unknown, test: (member: unknown) => boolean): value is Schema =>
  isRecord(value) && Object.values(value).every(test);

function isPattern(value: unknown) {
  try {
    return isString(value) && new RegExp(value, 'u').unicode;
  } catch {
    return false;
  }
}

type Test = (value: unknown, schema: Schema) => boolean;
const each = (keywords: string, test: Test) => keywords.split(' ').map((k) => [k, test] as const);

/** What the value of each keyword must be. */
const KEYWORDS = new Map<string, Test>([
  ...each('maximum minimum exclusiveMaximum exclusiveMinimum multipleOf', Number.isFinite),
  ...each('maxLength minLength maxItems minItems maxProperties minProperties', Number.isFinite),
  ...each('$ref $id format', isString),
  ...each(ONE_SCHEMA, isSchema),
  ...each(SCHEMA_LISTS, isSchemaList),
  ...each(
    'formatMaximum formatMinimum formatExclusiveMaximum formatExclusiveMinimum',
    (value, { format }) => isString(value) && /^(iso-)?(date|time|date-time)$/.test(String(format)),
  ),
  ['type', (value) => [value].flat().every((type) => TYPES.includes(type))],
  ['enum', (value) => Array.isArray(value) && value.length > 0],
  ['required', isNames],
  ['uniqueItems', isBoolean],
  ['pattern', isPattern],
  ['items', (value) => isSchema(value) || isSchemaList(value)],
  ['properties', (value) => isMapOf(value, isSchema)],
  ['patternProperties', (value) => isMapOf(value, isSchema) && Object.keys(value).every(isPattern)],
  ['dependencies', (value) => isMapOf(value, (member) => isSchema(member) || isNames(member))],
  [
    'nullable',
    (value, { type = [] }) => {
      const types: unknown[] = [type].flat();
      return isBoolean(value) && types.length > 0 && (value || !types.includes('null'));
    },
  ],
  ['id', () => false],
  ['$async', (value) => !value],
]);

const APPLIED = new Set(`${ONE_SCHEMA} ${SCHEMA_LISTS} items`.split(' '));
const APPLIED_BY_NAME = new Set(SCHEMA_MAPS.split(' '));

/** Why a client could not compile `root`, or why finding that out would take too long. */
export function outputSchemaProblem(root: Schema): string | undefined {
  try {
    return compileProblem(root);
  } catch (error) {
    if (error instanceof TooCostly) return `checking it would take too long: ${error.message}`;
    throw error;
  }
}

/** Counts `\p{…}` and `\P{…}`, each of which the engine expands to hundreds of ranges. */
function unicodeClassesIn({ pattern, patternProperties }: Schema) {
  const patterns = [pattern, ...keysOf(patternProperties)].filter(isString);
  return patterns.join().match(/\\p\{/gi)?.length ?? 0;
}

/** Definitions that nothing refers to are not compiled. */
function compileProblem(root: Schema): string | undefined {
  const locate = createLocator();
  const index = indexOf(root, locate);
  const rootId = isString(root.$id) ? withoutEmptyFragment(root.$id) : '';
  if (index.isAmbiguous || !suitsItsScheme(rootId)) {
    return 'an $id or $anchor is malformed or repeated';
  }
  const reached = new Set([root]);
  const reach = (value: unknown) => isRecord(value) && reached.add(value);
  /** Schemas that only refer to another. A ring of these never resolves. */
  const aliases = new Map<unknown, unknown>();
  let classes = 0;
  for (const schema of reached) {
    classes += unicodeClassesIn(schema);
    if (classes > MAX_UNICODE_CLASSES) {
      throw new TooCostly(`its patterns have more than ${MAX_UNICODE_CLASSES} Unicode classes`);
    }
    for (const [keyword, value] of Object.entries(schema)) {
      if (KEYWORDS.get(keyword)?.(value, schema) === false) {
        return `clients cannot compile its "${keyword}" keyword`;
      }
      if (APPLIED.has(keyword)) [value].flat().forEach(reach);
      if (APPLIED_BY_NAME.has(keyword) && isRecord(value)) Object.values(value).forEach(reach);
    }
    const base = index.baseOf.get(schema);
    if (base === undefined && '$id' in schema) return 'an $id lies where clients do not look';
    if (!isString(schema.$ref)) continue;
    if (schema !== root && '$id' in schema) return 'clients cannot compile an $id beside a $ref';
    const place = base === undefined ? undefined : locateTarget(schema.$ref, base, locate);
    const target = place && schemaAt(place, index.named);
    if (!isSchema(target)) return 'a $ref leads to no schema inside it';
    // Apart from `#`, the client knows the root only by its id as that is spelled.
    const isMisnamed = target === root && !/^#\/?$/.test(schema.$ref) && place?.[0] !== rootId;
    if (isMisnamed) return 'a $ref names the root by an $id that is not in its normal form';
    reach(target);
    if (schema !== root) aliases.set(schema, target);
  }
  return hasRing(aliases) ? 'a $ref leads only back to itself' : undefined;
}

function hasRing(next: ReadonlyMap<unknown, unknown>): boolean {
  const walkOf = new Map<unknown, unknown>();
  for (const start of next.keys()) {
    let at = start;
    for (; next.has(at) && !walkOf.has(at); at = next.get(at)) walkOf.set(at, start);
    if (walkOf.get(at) === start) return true;
  }
  return false;
}

/** The client holds the meta-schema under these ids, which no subschema may take. */
const TAKEN = new Set([
  'http://json-schema.org/draft-07/schema#',
  'http://json-schema.org/schema#',
]);
const HOLDS_DATA = new Set(['const', 'default', 'enum']);
const HOLDS_LIST = new Set(`${SCHEMA_LISTS} items`.split(' '));
const HOLDS_NAMED = new Set([...APPLIED_BY_NAME, '$defs', 'definitions']);

type Place = readonly [document: string, fragment: string];
type Locate = (reference: string, base: string) => Place | undefined;

const withoutEmptyFragment = (reference: string) => reference.replace(/#\/?$/, '');

function placeOf(href: string): Place {
  const [document = '', fragment = ''] = withoutEmptyFragment(href).split(/#(.*)/s);
  return [document, fragment];
}

/** The client also applies a scheme's own rules, such as those of `urn:`, to what it looks up. */
function suitsItsScheme(document: string) {
  try {
    uri.serialize(uri.parse(document));
    return true;
  } catch {
    return false;
  }
}

/**
 * Resolves the references of one schema, within the limits on URIs. It uses the client's own
 * library, since `URL` takes much that this refuses.
 */
function createLocator(): Locate {
  let characters = 0;
  function count({ length }: string) {
    characters += length;
    if (length > MAX_URI_LENGTH) {
      throw new TooCostly(`an $id or $ref is longer than ${MAX_URI_LENGTH} characters`);
    }
    if (characters > MAX_URI_CHARACTERS) {
      throw new TooCostly(`resolving its URIs reads more than ${MAX_URI_CHARACTERS} characters`);
    }
  }
  return (reference, base) => {
    [reference, base].forEach(count);
    let href;
    try {
      href = uri.resolve(base, withoutEmptyFragment(reference));
    } catch {
      return undefined;
    }
    count(href);
    return placeOf(href);
  };
}

/** Where a `$ref` leads. The usual kind, a plain pointer under no id, needs no resolving. */
function locateTarget(reference: string, base: string, locate: Locate): Place | undefined {
  if (base === '' && /^#[\w/$.~-]*$/.test(reference)) return placeOf(reference);
  const place = locate(reference, base);
  return place && suitsItsScheme(place[0]) ? place : undefined;
}

/** The document that each subschema is in, and the subschemas that `$id` and anchors name. */
function indexOf(root: Schema, locate: Locate) {
  const baseOf = new Map<Schema, string>();
  const named = new Map<string, Schema>();
  let isAmbiguous = false;
  function name(place: Place | undefined, schema: Schema) {
    const key = place?.join('#');
    if (key === undefined || (schema !== root && (named.has(key) || TAKEN.has(key)))) {
      isAmbiguous = true;
    } else named.set(key, schema);
  }
  /** A pointer can lead into any list, but the client learns names only where it `isSearched`. */
  function visit(schema: unknown, outer: string, isSearched: boolean) {
    if (!isRecord(schema)) return;
    const { $id } = schema;
    const place = isString($id) ? locate($id, outer) : undefined;
    const base = place?.[0] ?? outer;
    if (isString($id) && (isSearched || !place)) {
      // With no base to resolve it against, the client keeps an id as it is spelled.
      name(place && outer === '' && schema !== root ? placeOf($id) : place, schema);
    }
    baseOf.set(schema, base);
    if (schema === root) name([base, ''], root);
    for (const anchor of [schema.$anchor, schema.$dynamicAnchor].filter(isString)) {
      // Ajv checks the root's anchors no further, and cannot refer to them.
      if (schema === root || !isSearched) continue;
      name(ANCHOR.test(anchor) ? [base, anchor] : undefined, schema);
    }
    for (const [keyword, value] of Object.entries(schema)) {
      if (HOLDS_DATA.has(keyword) || (keyword === 'examples' && !isRecord(value))) continue;
      const inner = HOLDS_NAMED.has(keyword) && isRecord(value) ? Object.values(value) : [value];
      for (const each of inner) {
        const isListed = !Array.isArray(each) || (each === value && HOLDS_LIST.has(keyword));
        for (const child of [each].flat()) visit(child, base, isSearched && isListed);
      }
    }
  }
  visit(root, '', true);
  return { baseOf, named, isAmbiguous };
}

function schemaAt([document, fragment]: Place, named: ReadonlyMap<string, Schema>): unknown {
  if (!fragment.startsWith('/')) return named.get(`${document}#${fragment}`);
  try {
    const keys = fragment.split('/').slice(1).map(decodeURIComponent).map(pointerKey);
    return keys.reduce(memberOf, named.get(`${document}#`));
  } catch {
    return undefined;
  }
}
