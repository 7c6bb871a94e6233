// Sorts an entry's headers and query parameters into plain values and secrets.
import { ALLOWANCE_LIMITS } from '../server/allowances.js';
import { HEADER_LIMITS, headerNameProblem, headerValueProblem } from '../server/header-rules.js';
import { placeKey } from '../server/settings.js';
import { Skip, type Connection, type Filled, type Written } from './entry.js';
import { isPlain } from './secrecy.js';
import { unresolved } from './variables.js';

const SET_ANYWAY = /^(accept|content-type|mcp-protocol-version)$/i;
const PLACEHOLDER = /<[^<>]*>|\{\{|^\{\w+\}$|(^|\s)\$[A-Z][A-Z\d_]*$|\byour[-_ ]/i;

export interface Place {
  readonly name: string;
  readonly in: 'header' | 'query';
}

type Sent = Written & Place & { readonly isPlain: boolean };

export type Secret = Place & { readonly filled: Filled; readonly value: string };

export const placeWords = (place: Place) =>
  `${place.in === 'query' ? 'parameter' : 'header'} ${place.name}`;

const refused = (place: Place, message: string) =>
  new Skip(place.in === 'query' ? 'invalid_url' : 'invalid_header', message);

/** A name at fault is never quoted: a whole header, value and all, may have been put there. */
function nameProblem({ name, in: where }: Place) {
  if (where === 'query') return undefined;
  return name.length > HEADER_LIMITS.name ? 'is too long' : headerNameProblem(name);
}

/** What is plain depends on the file alone, so an entry is the same server in any environment. */
export function sentValues({ headers, query }: Connection): Sent[] {
  const kept = headers
    .map((header) => ({ ...header, name: header.name.trim(), literal: header.literal?.trim() }))
    .filter(({ name, literal }) => literal !== '' && !SET_ANYWAY.test(name));
  // A lone header is taken for the server's key, whatever it looks like.
  const isLone = kept.filter(({ mayBeEmpty }) => !mayBeEmpty).length <= 1;
  const sorted = (value: Written, where: Place['in']) => {
    const { name, literal } = value;
    const place = { name, in: where };
    const mayBePlain =
      literal !== undefined && (where === 'query' || !isLone) && !nameProblem(place);
    return {
      ...value,
      ...place,
      isPlain: mayBePlain && isPlain(name, literal) && !PLACEHOLDER.test(literal),
    };
  };
  return [
    ...kept.map((each) => sorted(each, 'header')),
    ...query.map((each) => sorted(each, 'query')),
  ];
}

function requireFew(values: readonly Place[], what: string) {
  const { entries } = ALLOWANCE_LIMITS;
  if (values.length > entries)
    throw new Skip('too_many_values', `It has more than ${entries} ${what}.`);
}

/** The plain values that go to one place, or undefined if there are none. */
export function plainValues(sent: readonly Sent[], where: Place['in']) {
  const plain = sent.filter((each) => each.isPlain && each.in === where);
  requireFew(plain, where === 'query' ? 'plain parameters' : 'plain headers');
  const pairs = plain.map(({ name, literal = '' }) => [name, literal] as const);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function valueProblem(value: string) {
  if (value.length > HEADER_LIMITS.value) return 'is too long';
  if (value !== value.trim()) return 'begins or ends with a space. Write a plus sign as %2B';
  return headerValueProblem(value);
}

/** Fills in the values that are not plain. One that comes out empty is not sent. */
export function secretValues(sent: readonly Sent[]) {
  const notes: string[] = [];
  const seen = new Set<string>();
  const secrets = sent.flatMap((each): Secret[] => {
    const misnamed = nameProblem(each);
    if (misnamed) throw refused(each, `The name of one of its headers ${misnamed}.`);
    const what = placeWords(each);
    if (seen.has(placeKey(each))) throw refused(each, `It has the ${what} more than once.`);
    seen.add(placeKey(each));
    if (each.isPlain) return [];
    let filled: Filled;
    try {
      filled = each.fill();
    } catch (error) {
      if (!(error instanceof Skip) || !each.isOptional) throw error;
      notes.push(`The optional ${what} is left out. ${error.message}`);
      return [];
    }
    const value = each.in === 'header' ? filled.text.trim() : filled.text;
    const problem = valueProblem(value);
    if (problem) throw refused(each, `The value of its ${what} ${problem}.`);
    if (filled.variables.length === 0 && PLACEHOLDER.test(value)) {
      throw unresolved(`Its ${what} has a placeholder for a value.`);
    }
    return value === '' ? [] : [{ name: each.name, in: each.in, value, filled }];
  });
  requireFew(secrets, 'secrets');
  return { secrets, notes };
}
