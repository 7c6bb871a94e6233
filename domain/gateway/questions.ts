import { isObject, members, objectText, stringOf, type RawJson } from '../json/raw-json.js';
import type { Abilities } from './client.js';
import type { Era } from './revisions.js';

export const ELICIT = 'elicitation/create';

export const QUESTION_LIMITS = {
  /** The length of a question, and of an answer, as JSON. */
  characters: 64 * 1024,
  /** How long a person has for one, unless the server's `maxCallSeconds` says otherwise. */
  waitMs: 5 * 60_000,
  inOneCall: 20,
  waitingPerCaller: 20,
} as const;

/**
 * The `params` of a server's question as a client gets them, unless it cannot answer such a one.
 * They name the server by its slug, since its name is a text that nobody reviews.
 */
export function presentQuestion(
  params: RawJson | undefined,
  slug: string,
  { era, abilities }: { readonly era: Era; readonly abilities: Abilities },
  newId: () => string,
): RawJson | undefined {
  const given = params && params.length <= QUESTION_LIMITS.characters ? members(params) : undefined;
  const message = stringOf(given?.get('message'));
  if (given === undefined || message === undefined) return undefined;
  const mode = stringOf(given.get('mode')) ?? 'form';
  const marked = `The server "${slug}" asks: ${message}`;
  if (mode === 'form') {
    const schema = given.get('requestedSchema');
    if (!abilities.form || !isObject(schema)) return undefined;
    const named = given.has('mode') ? [['mode', '"form"'] as const] : [];
    return objectText([...named, ['message', JSON.stringify(marked)], ['requestedSchema', schema]]);
  }
  const url = stringOf(given.get('url')) ?? '';
  if (mode !== 'url' || !abilities.url || !/^https?:\/\//i.test(url)) return undefined;
  const elicitationId =
    era === 'legacy' ? (stringOf(given.get('elicitationId')) ?? newId()) : undefined;
  return JSON.stringify({ mode, message: marked, url, elicitationId });
}
