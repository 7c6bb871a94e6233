// The body of a release can be as large as all that a server may list, so it is only cut up here.
import { KINDS, LISTED_KINDS, type ListedKind } from '../capability/capability.js';
import { MAX_ENTRIES } from '../capability/page.js';
import { MIB } from '../bytes.js';
import { elements, jsonProblem, members, type RawJson } from '../json/raw-json.js';

/** Room for 500 definitions of 64 KiB of each kind, and for white space. */
export const MAX_RELEASE_BYTES = 160 * MIB;
/** No server could list a longer entry. */
const MAX_PART_BYTES = MIB;
/** Definitions have their own, lower limit, which names the one at fault. */
const MAX_DEPTH = 10_000;

export type Span = readonly [start: number, end: number];

export interface ReleaseParts {
  /** The members beside `definitions`, as an object. */
  readonly fields: RawJson;
  readonly instructions: RawJson | undefined;
  readonly lists: readonly { readonly kind: ListedKind; readonly spans: readonly Span[] }[];
}

export interface Flaw {
  readonly field: string;
  readonly message: string;
}

const LIST_KEYS = LISTED_KINDS.map((kind) => KINDS[kind].listKey);

/** Other members are passed over, but one that is misspelt would make its list look empty. */
const looseKey = (key: string) => key.toLowerCase().replace(/[^a-z]|s$/g, '');

const decoded = (text: string) => Buffer.from(text, 'latin1').toString();

/** Finds where each listed entry lies in `bytes`, which are UTF-8. */
export function splitRelease(bytes: Uint8Array): ReleaseParts | Flaw {
  // As Latin-1 the text lies outside the heap, and an offset in it is an offset in the bytes.
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
  const problem = jsonProblem(text, MAX_DEPTH);
  if (problem)
    return {
      field: 'body',
      message: problem === 'malformed' ? 'is not JSON' : 'is nested too deeply',
    };
  const body = members(text);
  const definitions = members(body?.get('definitions'));
  if (!body || !definitions) return { field: 'definitions', message: 'must be an object' };
  if (!LIST_KEYS.some((key) => definitions.has(key))) {
    return { field: 'definitions', message: `must have at least one of ${LIST_KEYS.join(', ')}` };
  }
  for (const key of definitions.keys()) {
    const meant = [...LIST_KEYS, 'instructions'].find(
      (known) => known !== key && looseKey(known) === looseKey(key),
    );
    if (meant) return { field: `definitions.${meant}`, message: 'must be spelled exactly so' };
  }
  body.delete('definitions');
  const fields = `{${Array.from(body, ([key, value]) => `${JSON.stringify(key)}:${value}`).join()}}`;
  const instructions = definitions.get('instructions');
  if (fields.length > MAX_PART_BYTES)
    return { field: 'body', message: 'has over 1 MiB beside its definitions' };
  if ((instructions?.length ?? 0) > MAX_PART_BYTES)
    return { field: 'definitions.instructions', message: 'is over 1 MiB' };

  const lists = [];
  for (const kind of LISTED_KINDS) {
    const field = `definitions.${KINDS[kind].listKey}`;
    const list = definitions.get(KINDS[kind].listKey) ?? 'null';
    const entries = list === 'null' ? [] : elements(list);
    if (!entries) return { field, message: 'must be a list' };
    if (entries.length > MAX_ENTRIES)
      return { field, message: `has more than ${MAX_ENTRIES} entries` };
    const long = entries.findIndex(({ length }) => length > MAX_PART_BYTES);
    if (long >= 0) return { field: `${field}.${long}`, message: 'is over 1 MiB' };
    let end = entries.length > 0 ? text.indexOf(list) : 0;
    const spans = entries.map((entry): Span => {
      const start = text.indexOf(entry, end);
      return [start, (end = start + entry.length)];
    });
    lists.push({ kind, spans });
  }
  return { fields: decoded(fields), instructions: instructions && decoded(instructions), lists };
}
