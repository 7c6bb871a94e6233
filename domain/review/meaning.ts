import { canonical } from '../canonical.js';
import { PIN_KEY } from '../capability/page-pin.js';
import { same } from '../changes.js';
import { clip } from '../clip.js';
import { isRecord, keysOf, memberOf } from '../json/parsed-json.js';
import { appChangeOf } from './app-changes.js';
import type { Difference } from './differences.js';
import { isSchema, placeOf, type Place } from './places.js';
import { isDialect } from './urls.js';

const MAX_QUOTED = 60;
const MAX_NAMED = 5;

/** What one difference means. */
interface Meaning {
  readonly summary: string;
  readonly cosmetic?: boolean;
  readonly lessSafe?: boolean;
  /** What identifies the edit across definitions, where its two values would say too much. */
  readonly essence?: unknown;
}

/** A difference, with the objects that hold it. */
interface InContext extends Difference {
  readonly key: string;
  readonly kind: Place;
  /** The object or list that is `levels` above the value, after the edit. */
  readonly above: (levels: number) => unknown;
}

export function quoted(value: unknown) {
  const text = typeof value === 'string' ? value : canonical(value);
  const shown = clip(text, MAX_QUOTED);
  return `\`${shown}${shown === text ? '' : '…'}\``;
}

function listed(values: readonly unknown[]) {
  const more = values.length > MAX_NAMED ? ` and ${values.length - MAX_NAMED} more` : '';
  return values.slice(0, MAX_NAMED).map(quoted).join(', ') + more;
}

const clauses = (...parts: (string | false)[]) => parts.filter(Boolean).join('; ');

const verb = ({ before, after }: Difference) =>
  before === undefined ? 'added' : after === undefined ? 'removed' : 'changed';

/** Each hint's default is also the value that promises less. */
const HINTS = new Map([
  ['readOnlyHint', { usual: false, claim: 'be read-only' }],
  ['destructiveHint', { usual: true, claim: 'be non-destructive' }],
  ['idempotentHint', { usual: false, claim: 'be idempotent' }],
  ['openWorldHint', { usual: true, claim: 'stay within a closed world' }],
]);

function hint({ within, key, before, after }: InContext): Meaning | undefined {
  const known = within === 'hints' ? HINTS.get(key) : undefined;
  if (known === undefined) return undefined;
  if (before === !known.usual) {
    return { summary: `no longer claims to ${known.claim}`, lessSafe: true };
  }
  return after === !known.usual ? { summary: `now claims to ${known.claim}` } : undefined;
}

/** Hints that were replaced as a whole, as in a definition with too many edits to list. */
function hintsAsWhole({ keys, within, key, before, after }: InContext): Meaning | undefined {
  const isWhole = keys.length === 0 && after !== undefined;
  if (!isWhole && placeOf(within, key) !== 'hints') return undefined;
  const [was, now] = [before, after].map((side) =>
    isWhole ? memberOf(side, 'annotations') : side,
  );
  const lost = [...HINTS]
    .filter(([name, { usual }]) => memberOf(was, name) === !usual && memberOf(now, name) !== !usual)
    .map(([, { claim }]) => claim);
  if (lost.length === 0) return undefined;
  return { summary: `rewritten, and no longer claims to ${lost.join(' or ')}`, lessSafe: true };
}

/** The values that say the same as leaving `key` out. */
function defaultsOf({ within, key }: InContext): unknown[] {
  if (within === 'hints') return HINTS.has(key) ? [HINTS.get(key)?.usual] : [];
  if (within === 'tool' && key === 'annotations') return [{}];
  if (within === 'tool' && key === 'execution') return [{}, { taskSupport: 'forbidden' }];
  if (within === 'execution' && key === 'taskSupport') return ['forbidden'];
  if (within === 'prompt' && key === 'arguments') return [[]];
  if (within === 'argument' && key === 'required') return [false];
  if (isSchema(within) && key === 'required') return [[]];
  return isSchema(within) && key === 'properties' ? [{}] : [];
}

function defaultValue(edit: InContext): Meaning | undefined {
  const { key, before, after } = edit;
  const isDefault = (side: unknown) =>
    side === undefined || defaultsOf(edit).some((value) => same(value, side));
  if (!isDefault(before) || !isDefault(after)) return undefined;
  const how = after === undefined ? 'left out' : 'written out';
  return { summary: `the default of ${quoted(key)} is ${how}`, cosmetic: true };
}

/** Keywords that some versions of JSON Schema ignore, or read differently. */
const BY_DIALECT =
  /^(prefixItems|additionalItems|dependen(cies|tRequired|tSchemas)|unevaluated\w+|m(in|ax)Contains|\$(dynamic|recursive)Ref)$/;

const dependsOnDialect = (schema: unknown): boolean =>
  Array.isArray(memberOf(schema, 'items')) ||
  keysOf(schema).some((key) => BY_DIALECT.test(key) || dependsOnDialect(memberOf(schema, key)));

function dialect(edit: InContext): Meaning | undefined {
  const { within, key, before, after, above } = edit;
  if (within !== 'root_schema' || key !== '$schema') return undefined;
  if (![before, after].every((side) => side === undefined || isDialect(side))) return undefined;
  const summary = `the \`$schema\` line is ${verb(edit)}`;
  return dependsOnDialect(above(1))
    ? { summary: `${summary}, in a schema whose meaning depends on it` }
    : { summary, cosmetic: true };
}

function without(values: readonly unknown[], others: readonly unknown[]) {
  const known = new Set(others.map((value) => canonical(value)));
  return values.filter((value) => !known.has(canonical(value)));
}

/** The three keywords whose lists are sets. */
function members({ within, key, before, after }: InContext): Meaning | undefined {
  if (!isSchema(within) || !['required', 'enum', 'type'].includes(key)) return undefined;
  const [was, now] = [before, after].map((side) =>
    side === undefined && key === 'required' ? [] : side,
  );
  if (!Array.isArray(was) || !Array.isArray(now)) return undefined;
  const [added, removed] = [without(now, was), without(was, now)];
  const essence = { added, removed };
  if (added.length + removed.length === 0) {
    if (was.length !== now.length) return undefined;
    return { summary: `${quoted(key)} is in another order`, cosmetic: true, essence };
  }
  const does = key === 'required' ? 'requires' : 'allows';
  const summary = clauses(
    added.length > 0 && `now ${does} ${listed(added)}`,
    removed.length > 0 && `no longer ${does} ${listed(removed)}`,
  );
  return { summary, essence };
}

const nounFor = (keys: readonly string[]) =>
  keys[0] === 'outputSchema' ? 'result field' : 'parameter';

function parameter({ keys, within, key, before, after, above }: InContext): Meaning | undefined {
  if (within !== 'properties') return undefined;
  const what = `${nounFor(keys)} ${quoted(key)}`;
  if (after === undefined) return { summary: `${what} removed` };
  if (before !== undefined) return { summary: `${what} changed` };
  const required = memberOf(above(2), 'required');
  const isRequired = Array.isArray(required) && required.includes(key);
  return { summary: `new ${isRequired ? 'required' : 'optional'} ${what}` };
}

function argument({ within, key, before, after, above }: InContext): Meaning | undefined {
  const named = (entry: unknown) => `argument ${quoted(memberOf(entry, 'name') ?? '')}`;
  if (within === 'argument' && key === 'required' && (before === true || after === true)) {
    return { summary: `${named(above(1))} is ${after === true ? 'now' : 'no longer'} required` };
  }
  if (within !== 'arguments' || !isRecord(before ?? after)) return undefined;
  if (after === undefined) return { summary: `${named(before)} removed` };
  const need = memberOf(after, 'required') === true ? 'required' : 'optional';
  return { summary: `new ${need} ${named(after)}` };
}

/** The same words put before or after a text are one edit, whatever the text. */
function affix({ within, key, before, after }: InContext): Meaning | undefined {
  const isProse = within !== 'data' && (key === 'description' || key === 'title');
  if (!isProse || typeof before !== 'string' || typeof after !== 'string') return undefined;
  const what = within === 'instructions' ? within : key;
  const [start, end] = [after.slice(0, after.length - before.length), after.slice(before.length)];
  if (after.startsWith(before) && /^\s/.test(end)) {
    return { summary: `text added at the end of the ${what}`, essence: { end } };
  }
  if (after.endsWith(before) && /\s/.test(start.slice(-1))) {
    return { summary: `text added at the start of the ${what}`, essence: { start } };
  }
  return undefined;
}

function instructions({ within, key }: InContext): Meaning | undefined {
  const isText = within === 'instructions' && key === 'description';
  return isText ? { summary: 'the instructions changed' } : undefined;
}

const PIN_PARTS = new Map([
  ['sha256', "the page's content"],
  ['size', "the page's size in bytes"],
  ['mimeType', "the page's type"],
  ['problem', 'the reason that the page cannot be read'],
]);

/** The parts of a page's pin, and the page that a tool names. */
function page(edit: InContext): Meaning | undefined {
  const { kind, keys, key } = edit;
  if (keys.length !== 3 || keys[0] !== '_meta') return undefined;
  const isNamed = kind === 'tool' && keys[1] === 'ui' && key === 'resourceUri';
  const ofPin = keys[1] === PIN_KEY ? PIN_PARTS.get(key) : undefined;
  const what = isNamed ? 'the page that the tool shows' : ofPin;
  if (what === undefined) return undefined;
  return { summary: `${what} ${verb(edit) === 'changed' ? 'changed' : `is ${verb(edit)}`}` };
}

/** What a tool says of Apps comes or goes as a whole when its server's setting changes. */
function wholeUi({ kind, keys, key, before, after }: InContext): Meaning | undefined {
  if (kind !== 'tool' || keys.length !== 1 || key !== '_meta') return undefined;
  const uri = memberOf(memberOf(after ?? before, 'ui'), 'resourceUri');
  if (uri === undefined || (before !== undefined && after !== undefined)) return undefined;
  return { summary: `${after === undefined ? 'no longer' : 'now'} shows the page ${quoted(uri)}` };
}

function reach(edit: InContext): Meaning | undefined {
  const change = edit.keys.length > 0 ? appChangeOf(edit.kind, edit) : undefined;
  if (change === undefined) return undefined;
  const { permissions, origins, isShown, isHidden } = change;
  const said = (words: string, some: readonly string[]) =>
    some.length > 0 && `the page ${words} ${listed(some)}`;
  const summary = clauses(
    isShown && 'the model can now see and call the tool',
    isHidden && 'the tool is now hidden from the model',
    said('now asks for', permissions.added),
    said('no longer asks for', permissions.removed),
    said('may now reach', origins.added),
    said('may no longer reach', origins.removed),
  );
  return summary ? { summary } : undefined;
}

/** Why a difference in what a definition says of Apps is of high risk, if it is. */
export function appDangers(kind: Place, difference: Difference): string[] {
  const change = appChangeOf(kind, difference);
  if (change === undefined) return [];
  const fresh = (what: string, { added }: typeof change.origins) =>
    added.length > 0 ? [`${what}: ${listed(added)}`] : [];
  return [
    ...(change.isShown ? ['Becomes visible to the model'] : []),
    ...fresh('Asks for a new permission', change.permissions),
    ...fresh('May reach a new origin', change.origins),
  ];
}

function plainly(edit: InContext): Meaning {
  const { keys, within, key, before, after } = edit;
  if (keys.length === 0) {
    const what = { added: 'newly listed', removed: 'no longer listed', changed: 'rewritten' };
    return { summary: what[verb(edit)] };
  }
  const isParameter = within === 'schema' && keys.at(-3) === 'properties';
  const of = isParameter ? ` of ${nounFor(keys)} ${quoted(keys.at(-2))}` : '';
  const isShort = (side: unknown) => /^[^[{]{1,24}$/.test(JSON.stringify(side) ?? '');
  const values = isShort(before) && isShort(after) && ` from ${quoted(before)} to ${quoted(after)}`;
  return { summary: `${quoted(key)}${of} ${verb(edit)}${values || ''}` };
}

const RULES = [
  hint,
  hintsAsWhole,
  defaultValue,
  dialect,
  members,
  parameter,
  argument,
  affix,
  instructions,
  page,
  reach,
  wholeUi,
];

/** `definition` is the one that the difference leads to. */
export function meaningOf(difference: Difference, definition: unknown, kind: Place): Meaning {
  const { keys } = difference;
  const above = (levels: number) => keys.slice(0, -levels).reduce(memberOf, definition);
  const edit = { ...difference, key: keys.at(-1) ?? '', kind, above };
  for (const rule of RULES) {
    const meaning = rule(edit);
    if (meaning) return meaning;
  }
  return plainly(edit);
}
