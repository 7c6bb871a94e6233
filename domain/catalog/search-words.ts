// Definitions and queries are cut into words here, so the database sees only letters and digits.
import { KINDS, type Definition } from '../capability/capability.js';
import { RENAMING } from '../gateway/names.js';
import { isRecord } from '../json/parsed-json.js';

/** The form in which both definitions and queries are compared. SQL text cannot hold a NUL. */
export const folded = (text: string) =>
  text.toWellFormed().normalize('NFKC').toLowerCase().replaceAll('\0', ' ');

/** Normalising a run of marks takes time by the square of its length. */
const PILED_MARKS = /[\p{M}\uff9e\uff9f]{30,}/gu;
const WORD = /[\p{L}\p{M}\p{N}]{1,100}/gu;
/** These scripts put no spaces between words, so each character counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;
const HUMP = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu;

const wholeWords = (text: string): string[] =>
  folded(text.replace(PILED_MARKS, ' ')).replace(UNSPACED, ' $& ').match(WORD) ?? [];

/** With `pullRequest` as two. */
const splitWords = (text: string) => wholeWords(text.replace(HUMP, ' '));

const distinctWords = (text: string) =>
  [...new Set([...splitWords(text), ...wholeWords(text)])].join(' ');

/** What nearly every definition says alike, and pictures. */
const UNSEARCHED = new Set(['type', '$schema', 'icons']);

/** Every text in `value`. Of its keys, only the names of parameters are the server's own words. */
function textsIn(value: unknown, areKeysNames = false): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item));
  return Object.entries(isRecord(value) ? value : {}).flatMap(([key, member]) => {
    if (areKeysNames) return [key, ...textsIn(member)];
    return UNSEARCHED.has(key) ? [] : textsIn(member, key === 'properties');
  });
}

export type Searched = Omit<Definition, 'invalid'> & { readonly server: string };

/** What a capability is found by. */
export function searchWords({ server, kind, name, fingerprint, text }: Searched) {
  const definition = JSON.parse(text) as Record<string, unknown>;
  const { annotations, description } = definition;
  const titles = textsIn([definition.title, isRecord(annotations) && annotations.title]);
  const { qualify, fit } = RENAMING[KINDS[kind].calledBy];
  const fitted = fit(server, name, () => false);
  return {
    server,
    kind,
    fingerprint,
    qualified: folded(qualify(server, name)),
    listed: folded(qualify(server, fitted)),
    name: splitWords(name).join(' '),
    title: splitWords(titles[0] ?? '').join(' '),
    heading: distinctWords([name, ...textsIn(definition.name), ...titles].join('\n')),
    description: distinctWords(textsIn(description).join('\n')),
    rest: distinctWords(textsIn(definition).join('\n')),
  };
}

export type SearchWords = ReturnType<typeof searchWords>;

/** Some clients show a gateway's tools as `mcp__<their name for it>__<the listed name>`. */
const CLIENT_PREFIX = /(?<!\S)mcp__\S+?__(?=\S+__)/g;

/** A query as a whole, and each of its terms: as it was typed, and as words in both cuttings. */
export function parseQuery(typed: string) {
  const query = typed.normalize('NFKC').replace(CLIENT_PREFIX, '').trim();
  const terms = [...new Set(query.match(/\S+/g))];
  return {
    whole: folded(query),
    phrase: splitWords(query).join(' '),
    anyWord: distinctWords(query).replaceAll(' ', ' | '),
    parts: terms.map(folded),
    split: terms.map((term) => splitWords(term).join(' ')),
    unsplit: terms.map((term) => wholeWords(term).join(' ')),
  };
}
