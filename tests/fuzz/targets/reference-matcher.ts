// What it means for a URI to match one template, in the plainest form: lists of offsets, with
// nothing shared and nothing skipped. It is far too slow to serve with.
const MAX_VARIABLES = 32;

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

/** The offsets in the URI at which the template, so far, can end. Ascending. */
type Ends = readonly number[];

export function matchesTemplate(template: string, uri: string): boolean {
  let ends: Ends = [0];
  let variables = 0;
  for (const [index, part] of template.split(/\{([^{}]*)\}/).entries()) {
    if (index % 2 === 0) ends = afterText(uri, ends, part);
    else {
      variables += part.split(',').length;
      if (variables > MAX_VARIABLES) return false;
      ends = afterExpression(uri, ends, part);
    }
    if (ends.length === 0) return false;
  }
  return ends.at(-1) === uri.length;
}

function afterExpression(uri: string, starts: Ends, expression: string): Ends {
  const operator = OPERATORS[expression.charAt(0)];
  const { first, separator, named, stops } = operator ?? SIMPLE;
  let ends: Ends = [];
  for (const variable of expression.slice(operator ? 1 : 0).split(',')) {
    const isExploded = variable.endsWith('*');
    const label = named && !isExploded ? `${variable.replace(/:\d+$/, '')}=` : '';
    const values = union(
      afterText(uri, starts, first + label),
      afterText(uri, ends, separator + label),
    );
    const filled = afterValue(uri, values, isExploded ? stops.replace(separator, '') : stops);
    ends = union(ends, named ? union(values, filled) : filled);
  }
  // Only an expression with a leading character of its own may be left out.
  return first === '' ? ends : union(starts, ends);
}

const afterText = (uri: string, starts: Ends, text: string): Ends =>
  starts.filter((at) => uri.startsWith(text, at)).map((at) => at + text.length);

function afterValue(uri: string, starts: Ends, stops: string): Ends {
  const ends: number[] = [];
  let at = 0;
  for (const start of starts) {
    at = Math.max(at, start);
    while (at < uri.length && !stops.includes(uri.charAt(at))) ends.push(++at);
  }
  return ends;
}

const union = (left: Ends, right: Ends): Ends =>
  left.length === 0 || right.length === 0
    ? [...left, ...right]
    : [...new Set([...left, ...right])].sort((a, b) => a - b);
