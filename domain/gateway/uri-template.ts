// Whether a URI is an expansion of an RFC 6570 template. The answer grants access, and both sides
// come from outside, so nothing here backtracks: all the offsets that a template can have reached
// are the bits of one integer, and a variable costs at most a dozen operations on that integer.
import { TextIndex, type Offsets } from './text-index.js';

export const MAX_TEMPLATE_VARIABLES = 32;

/** How an operator expands. `stops` are the characters that a value cannot hold unencoded. */
const SIMPLE = { first: '', separator: ',', named: false, stops: '/\\?#' };
const OPERATORS: Readonly<Record<string, typeof SIMPLE>> = {
  '+': { first: '', separator: ',', named: false, stops: '' },
  '#': { first: '#', separator: ',', named: false, stops: '' },
  '.': { first: '.', separator: '.', named: false, stops: '/\\?#' },
  '/': { first: '/', separator: '/', named: false, stops: '/\\?#' },
  ';': { first: ';', separator: ';', named: true, stops: '/\\?#;' },
  '?': { first: '?', separator: '&', named: true, stops: '#&' },
  '&': { first: '&', separator: '&', named: true, stops: '#&' },
};

interface Variable {
  /** The text before the value when that is its expression's first, and when it is a later one. */
  readonly first: string;
  readonly later: string;
  readonly stops: string;
  readonly mayBeEmpty: boolean;
}

type Expression = readonly Variable[];

export interface Template {
  /** The literal text before each expression, and after the last. */
  readonly texts: readonly string[];
  readonly expressions: readonly Expression[];
}

function parseExpression(text: string): Expression {
  const operator = OPERATORS[text.charAt(0)];
  const { first, separator, named, stops } = operator ?? SIMPLE;
  // One value that may hold the separator matches all that several would.
  const names = stops.includes(separator) ? text.slice(1).split(',') : [''];
  return names.map((name) => {
    const isExploded = name.endsWith('*');
    const label = named && !isExploded ? `${name.replace(/:\d+$/, '')}=` : '';
    return {
      first: first + label,
      later: separator + label,
      stops: isExploded ? stops.replace(separator, '') : stops,
      mayBeEmpty: named,
    };
  });
}

/**
 * Gives a parser for one set of templates, whose equal expressions become one object. A template
 * with too many variables is parsed as `undefined`.
 */
export function createTemplateParser() {
  const known = new Map<string, Expression>();
  function expressionOf(text: string) {
    const parsed = parseExpression(text);
    const key = parsed.map(({ first, stops }) => `${first}{${stops}}`).join('');
    if (!known.has(key)) known.set(key, parsed);
    return known.get(key) ?? parsed;
  }
  return (template: string): Template | undefined => {
    const parts = template.split(/\{([^{}]*)\}/);
    const expressions = parts.filter((_, index) => index % 2 === 1);
    if (expressions.join().split(',').length > MAX_TEMPLATE_VARIABLES) return undefined;
    const texts = parts.filter((_, index) => index % 2 === 0);
    return { texts, expressions: expressions.map(expressionOf) };
  };
}

const union = (left: Offsets, right: Offsets) => (left && right ? left | right : left || right);

/** `found` is where the occurrences of `text` end. */
const afterText = (starts: Offsets, text: string, found: Offsets): Offsets =>
  text === '' ? starts : starts && found && (starts << BigInt(text.length)) & found;

function afterExpression(uri: TextIndex, starts: Offsets, expression: Expression): Offsets {
  let ends = 0n;
  for (const { first, later, stops, mayBeEmpty } of expression) {
    const values = union(
      first === '' ? starts : afterText(starts, first, uri.endsOf(first)),
      ends && afterText(ends, later, uri.endsOf(later)),
    );
    if (values === 0n) continue;
    const allowed = uri.offsetsWithout(stops);
    const begun = values & allowed;
    // The sum carries from each beginning to the end of its run of allowed characters.
    const flipped = (begun + allowed) ^ allowed;
    ends = union(ends, mayBeEmpty ? flipped | values : flipped ^ begun);
  }
  // Only an expression with a leading character of its own may be left out.
  return expression[0]?.first === '' ? ends : union(starts, ends);
}

/**
 * Gives a test of whether `uri` matches a template. A template is followed only if the URI has all
 * its literal text, and then only from where it differs from the one that was followed before.
 */
export function matcherOf(uri: string): (template: Template) => boolean {
  const index = new TextIndex(uri);
  let followed: Template | undefined;
  /** The offsets after each expression of `followed`. */
  const reached: Offsets[] = [];

  return (template) => {
    const { texts, expressions } = template;
    const [head = '', tail = ''] = [texts[0], texts.at(-1)];
    if (expressions.length === 0) return uri === head;
    if (!uri.endsWith(tail) || !uri.startsWith(head)) return false;
    const found = [1n << BigInt(head.length)];
    for (const text of texts.slice(1, -1)) {
      found.push(text === '' ? 1n : index.endsOf(text));
      if (found.at(-1) === 0n) return false;
    }
    let isShared = true;
    let ends = 1n;
    expressions.forEach((expression, at) => {
      const text = texts[at] ?? '';
      isShared &&= followed?.texts[at] === text && followed.expressions[at] === expression;
      if (!isShared) {
        reached[at] =
          ends && afterExpression(index, afterText(ends, text, found[at] ?? 0n), expression);
      }
      ends = reached[at] ?? 0n;
    });
    followed = template;
    return ((ends >> BigInt(uri.length - tail.length)) & 1n) === 1n;
  };
}
