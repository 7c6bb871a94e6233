// The ways of writing a URI that could lead a server to another resource than it seems to name.
import { hash } from 'node:crypto';

export const MAX_MATCHED_URI = 2048;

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

/** Whether any template may stand for `uri`. Ask this before matching it. */
export const isMatchable = (uri: string) =>
  uri.length <= MAX_MATCHED_URI && !/\p{Cc}/u.test(uri) && !hasDotSegment(uri);

/** One text for all the spellings of a URI that a server might take for the same. */
function plainUri(uri: string): string {
  let text = uri;
  for (let round = 0; round < MAX_DECODINGS; round++) text = decodeOnce(text);
  const url = URL.parse(text.normalize('NFKC').replaceAll('\\', '/'));
  if (url) {
    url.username = url.password = '';
    url.hostname = url.hostname.replace(/\.$/, '');
    url.searchParams.sort();
  }
  return plainText(url?.href ?? text).replace(/\/(?=$|[?#])/g, '');
}

const plainText = (text: string) =>
  decodeOnce(text).toLowerCase().replace(/[+\s]/g, '').replace(/\/+/g, '/');

/** A template that matches the plain forms of the URIs for which `template` stands. */
export const plainTemplate = (template: string) =>
  template
    .replace(/\{[^}]*\}|[^{]+/g, (part) =>
      part.startsWith('{') ? part.toLowerCase() : plainText(part),
    )
    .replace(/\/(?=$|\{?[?#])/g, '');

/** A plain URI can be many times as long as the URI, so only its digest is kept. */
const keyOf = (plain: string) => hash('sha256', Buffer.from(plain, 'utf16le'), 'base64');

/** The same for all the spellings of a resource's URI. */
export const spellingKey = (uri: string) => keyOf(plainUri(uri));

/** The plain URIs that `uri` may spell, perhaps with a query or a fragment added. */
export function plainForms(uri: string): string[] {
  const plain = plainUri(uri);
  return [...new Set([plain, ...plain.split('#', 1), ...plain.split(/[?#]/, 1)])];
}

export const spellingKeys = (uri: string) => plainForms(uri).map(keyOf);
