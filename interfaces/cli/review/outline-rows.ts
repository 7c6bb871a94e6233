// A short notation for JSON, in which a string is a bare word or is quoted and escaped as in JSON.
import { pointerKey } from '../../../domain/json/parsed-json.js';
import type { Member, Outline } from '../../../domain/review/folding.js';
import { placeOf, type Place } from '../../../domain/review/places.js';
import type { Words } from '../../../domain/review/words.js';
import type { Part } from './diff-rows.js';
import { marked, markText, pieceParts } from './fold-notes.js';

/** A value with more members than this takes a row for each. */
const MAX_INLINE = 6;
/** What lies deeper than this is written on one row, with brackets. */
const MAX_DEPTH = 7;

export const NOTATION =
  'Schemas: <type> "description", with .name for properties and * if required.';

/** A word needs no quotes, unless it would read as another JSON value. */
const isBare = (value: unknown): value is string =>
  typeof value === 'string' && /^(?!(true|false|null)$)[A-Za-z_$][\w$-]*$/.test(value);

const keyText = (key: string) => (isBare(key) ? key : JSON.stringify(key));

/** The steps of a JSON Pointer in the notation. They join as in `inputSchema.query/description`. */
export function pathSteps(path: string) {
  const keys = path.split('/').slice(1).map(pointerKey);
  const steps: string[] = [];
  let place: Place = 'tool';
  for (const [at, key] of keys.entries()) {
    const next = placeOf(place, key);
    const step = /^\d+$/.test(key) ? key : keyText(key);
    if (place === 'properties') steps.push(`.${step}`);
    else if (next !== 'properties' || at === keys.length - 1)
      steps.push(at > 0 ? `/${step}` : step);
    place = next;
  }
  return steps;
}

type Container = Outline & { kind: 'members' };
type Entry = { readonly label: string; readonly outline: Outline } | { unchanged: number };

const isObject = (outline: Outline | undefined): outline is Container =>
  outline?.kind === 'members' && !Array.isArray(outline.value);

/** The names in `required`, if a star on each of those properties says all that it does. */
function starred(required: Outline | undefined, { members }: Container) {
  const names = required?.value;
  if (required?.kind !== 'plain' || !Array.isArray(names) || names.length === 0) return undefined;
  const stars = new Set<unknown>(names);
  const shown = members.filter(([key, { kind }]) => kind !== 'unchanged' && stars.has(key));
  return shown.length === names.length ? stars : undefined;
}

/** What stands before a value's entries, which in a schema is its type and description. */
function layOut(outline: Container) {
  const named = (name: string) => outline.members.find(([key]) => key === name)?.[1];
  const [type, about, properties] = ['type', 'description', 'properties'].map(named);
  const typeName = type?.kind === 'text' && /^[a-z]{1,12}$/.exec(String(type.value))?.[0];
  const description = typeName && about?.kind === 'text' ? about : undefined;
  const inner =
    typeName && isObject(properties) && !properties.mark?.number ? properties : undefined;
  const stars = inner && starred(named('required'), inner);
  const told = [
    typeName && 'type',
    description && 'description',
    inner && 'properties',
    stars && 'required',
  ];

  const entries: Entry[] = [];
  const add = ([key, member]: Member, label: (key: string) => string) => {
    const last = entries.at(-1);
    if (member.kind !== 'unchanged') entries.push({ label: label(key), outline: member });
    else if (last && 'unchanged' in last) last.unchanged++;
    else entries.push({ unchanged: 1 });
  };
  for (const member of inner?.members ?? []) {
    add(member, (key) => `.${keyText(key)}${stars?.has(key) ? '*' : ''} `);
  }
  for (const member of outline.members.filter(([key]) => !told.includes(key))) {
    add(member, (key) => (isObject(outline) ? `${keyText(key)}: ` : ''));
  }
  return { typeName, description, entries };
}

/** Whether a value holds nothing deeper than a list of plain values. */
const isFlat = (outline: Outline) =>
  outline.kind !== 'members' ||
  (Array.isArray(outline.value) && outline.members.every(([, each]) => each.kind !== 'members'));

function fitsARow(outline: Outline): boolean {
  if (outline.kind !== 'members' || isFlat(outline)) return true;
  const fits = Array.isArray(outline.value) ? fitsARow : isFlat;
  return outline.members.length <= MAX_INLINE && outline.members.every(([, each]) => fits(each));
}

const escaped = (words: Words) => ({ ...words, text: JSON.stringify(words.text).slice(1, -1) });

/** The rows of a value that is on one side of an edit. */
export function outlineParts(side: Words['change'], whole: Outline): Part[][] {
  const own = (text: string): Part => ({ change: side, text });
  const joined = (all: readonly Part[][], by: string) =>
    all
      .filter((parts) => parts.length > 0)
      .flatMap((parts, at) => (at > 0 ? [own(by), ...parts] : parts));
  const unchanged = (count: number): Part => ({ note: `${count} unchanged` });

  function opened(outline: Container) {
    const { typeName, description, entries } = layOut(outline);
    const type = typeName ? [own(`<${typeName}>`)] : [];
    const about = description ? inline(description, true) : [];
    return { head: joined([marked(outline.mark), type, about], ' '), entries };
  }

  function inline(outline: Outline, isQuoted = false): Part[] {
    if (outline.kind === 'repeat') return [{ note: `=${markText(outline.mark)}` }];
    if (outline.kind === 'text') {
      const [only, ...others] = outline.pieces;
      const [mark, ...more] = only && 'repeats' in only ? only.repeats : [];
      // An address or a name has no first words to be known by.
      const isToken = others.length + more.length === 0 && !String(outline.value).includes(' ');
      if (mark && isToken && !isQuoted) return [{ note: `=${markText(mark)}` }];
      const parts = pieceParts(outline.pieces, escaped);
      return isBare(outline.value) && !isQuoted ? parts : [own('"'), ...parts, own('"')];
    }
    if (outline.kind !== 'members') {
      const { value } = outline;
      const word = (each: unknown) => (isBare(each) ? each : JSON.stringify(each));
      return [own(Array.isArray(value) ? `[${value.map(word).join(', ')}]` : word(value))];
    }
    const { head, entries } = opened(outline);
    if (entries.length === 0) return head;
    const each = entries.map((entry) =>
      'unchanged' in entry
        ? [unchanged(entry.unchanged)]
        : [own(entry.label), ...inline(entry.outline)],
    );
    const [open, close] = isObject(outline) ? ['{', '}'] : ['[', ']'];
    return joined([head, [own(open), ...joined(each, ', '), own(close)]], ' ');
  }

  function rows(outline: Outline, label: string, depth: number): Part[][] {
    const start = own('  '.repeat(depth) + label);
    if (outline.kind !== 'members' || fitsARow(outline) || depth >= MAX_DEPTH) {
      return [[start, ...inline(outline)]];
    }
    const { head, entries } = opened(outline);
    const heading = label !== '' || head.length > 0 ? [[start, ...head]] : [];
    const below = depth + heading.length;
    return [
      ...heading,
      ...entries.flatMap((entry) =>
        'unchanged' in entry
          ? [[own('  '.repeat(below)), unchanged(entry.unchanged)]]
          : rows(entry.outline, entry.label || '• ', below),
      ),
    ];
  }
  return rows(whole, '', 0);
}
