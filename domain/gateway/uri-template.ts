/**
 * Whether a URI is an expansion of an RFC 6570 template. The answer grants access, and both sides
 * come from outside, so this follows every possibility at once instead of backtracking as a regular
 * expression would: the time taken is the URI's length times the number of variables.
 */
export const TEMPLATE_LIMITS = { uri: 2048, variables: 32 } as const;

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

const MAX_DECODINGS = 4;
const ENCODED = /(?:%[0-9a-f]{2})+/gi;
const DOT_SEGMENT = /(?:^|[/\\?#;:=&,])\.\.?(?:$|[/\\?#;&,])|\.\.[/\\]/;
/** URL parsers drop some of these, which would join the dots on either side. */
const IGNORABLE = /[\p{Cc} ]/gu;

const decodeOnce = (text: string) =>
  text.replace(ENCODED, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());

/** Whether `.` or `..` stands as a segment or a value, however many times it was encoded. */
function hasDotSegment(uri: string): boolean {
  let text = uri;
  for (let round = 0; round <= MAX_DECODINGS; round++) {
    if (DOT_SEGMENT.test(text.replace(IGNORABLE, ''))) return true;
    const decoded = decodeOnce(text);
    if (decoded === text) return false;
    text = decoded;
  }
  return true;
}

/** Whether any template may stand for `uri`. Ask this before `matchesTemplate`. */
export const isMatchable = (uri: string) =>
  uri.length <= TEMPLATE_LIMITS.uri && !/\p{Cc}/u.test(uri) && !hasDotSegment(uri);

/** One text for all the spellings of a URI that a server might take for the same. */
export function plainUri(uri: string): string {
  let text = uri;
  for (let round = 0; round < MAX_DECODINGS; round++) text = decodeOnce(text);
  const url = URL.parse(text.normalize('NFKC').replaceAll('\\', '/'));
  if (url) {
    url.username = url.password = '';
    url.hostname = url.hostname.replace(/\.$/, '');
    url.searchParams.sort();
  }
  return decodeOnce(url?.href ?? text)
    .toLowerCase()
    .replace(/[+\s]/g, '')
    .replace(/\/+/g, '/')
    .replace(/\/(?=$|[?#])/g, '');
}

/** Whether `uri` spells one of the `plainUris`, perhaps with a query or a fragment added. */
export function isAmong(plainUris: ReadonlySet<string>, uri: string): boolean {
  if (plainUris.size === 0) return false;
  const plain = plainUri(uri);
  return [plain, ...plain.split('#', 1), ...plain.split(/[?#]/, 1)].some((form) =>
    plainUris.has(form),
  );
}

/** The offsets in the URI at which the template, so far, can end. Ascending. */
type Ends = readonly number[];

export function matchesTemplate(template: string, uri: string): boolean {
  let ends: Ends = [0];
  let variables = 0;
  for (const [index, part] of template.split(/\{([^{}]*)\}/).entries()) {
    if (index % 2 === 0) ends = afterText(uri, ends, part);
    else {
      variables += part.split(',').length;
      if (variables > TEMPLATE_LIMITS.variables) return false;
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
