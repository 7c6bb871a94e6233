import { hash } from 'node:crypto';
import { isPageUri, PAGE_SCHEME } from '../capability/apps.js';
import { ODD_CHARACTERS } from './portable.js';

/** Model APIs reject longer tool names. */
const MAX_LISTED_NAME = 64;

const SEPARATOR = '__';
const URI_PREFIX = 'omp://';
const SUFFIX_DIGITS = 8;

export const qualifiedName = (slug: string, own: string) => slug + SEPARATOR + own;

export const qualifiedUri = (slug: string, own: string) => `${URI_PREFIX}${slug}/${own}`;

/** Hosts know a page by its scheme, so the slug comes after that. */
export const pageUri = (slug: string, own: string) =>
  `${PAGE_SCHEME}${slug}/${own.slice(PAGE_SCHEME.length)}`;

/** A slug has no underscore, so the first separator is the gateway's. */
export const splitName = (name: string) => splitAt(name, SEPARATOR);

export function splitUri(uri: string) {
  if (uri.startsWith(URI_PREFIX)) return splitAt(uri.slice(URI_PREFIX.length), '/');
  const page = isPageUri(uri) ? splitAt(uri.slice(PAGE_SCHEME.length), '/') : undefined;
  return page && { slug: page.slug, own: PAGE_SCHEME + page.own };
}

/** Takes a client's name for a capability apart, into the slug and the server's own name. */
function splitAt(text: string, separator: string) {
  const at = text.indexOf(separator);
  return at < 1 ? undefined : { slug: text.slice(0, at), own: text.slice(at + separator.length) };
}

/**
 * What follows `slug__` in a list: the server's own name if that fits, otherwise its beginning and
 * a hash of the whole. It depends on other names only when one of them `isTaken` by that form.
 * With `isPortable`, a name also does not fit if it has odd characters, which become `_`.
 */
export function fittedName(
  slug: string,
  own: string,
  isTaken: (name: string) => boolean,
  isPortable = false,
): string {
  const room = MAX_LISTED_NAME - slug.length - SEPARATOR.length;
  const spelled = isPortable ? own.replace(ODD_CHARACTERS, '_') : own;
  if (own.length <= room && spelled === own) return own;
  const head = spelled.slice(0, room - SUFFIX_DIGITS - 1).replace(/[\ud800-\udbff]$/, '');
  for (let digest = hash('sha256', own); ; digest = hash('sha256', digest)) {
    const short = `${head}_${digest.slice(0, SUFFIX_DIGITS)}`;
    if (!isTaken(short)) return short;
  }
}

/** How a gateway renames a capability, by the `calledBy` of its kind. A URI is never shortened. */
export const RENAMING = {
  name: { qualify: qualifiedName, split: splitName, fit: fittedName },
  uri: { qualify: qualifiedUri, split: splitUri, fit: (_: string, own: string) => own },
};
