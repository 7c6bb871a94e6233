import { hash } from 'node:crypto';

/** Model APIs reject longer tool names. */
const MAX_LISTED_NAME = 64;

const SEPARATOR = '__';
const URI_PREFIX = 'omp://';
const SUFFIX_DIGITS = 8;

export const qualifiedName = (slug: string, own: string) => slug + SEPARATOR + own;

export const qualifiedUri = (slug: string, own: string) => `${URI_PREFIX}${slug}/${own}`;

/** A slug has no underscore, so the first separator is the gateway's. */
export const splitName = (name: string) => splitAt(name, SEPARATOR);

export const splitUri = (uri: string) =>
  uri.startsWith(URI_PREFIX) ? splitAt(uri.slice(URI_PREFIX.length), '/') : undefined;

/** Takes a client's name for a capability apart, into the slug and the server's own name. */
function splitAt(text: string, separator: string) {
  const at = text.indexOf(separator);
  return at < 1 ? undefined : { slug: text.slice(0, at), own: text.slice(at + separator.length) };
}

/**
 * What follows `slug__` in a list: the server's own name if that fits, otherwise its beginning and
 * a hash of the whole. It depends on other names only when one of them `isTaken` by that form.
 */
export function fittedName(slug: string, own: string, isTaken: (name: string) => boolean): string {
  const room = MAX_LISTED_NAME - slug.length - SEPARATOR.length;
  if (own.length <= room) return own;
  const head = own.slice(0, room - SUFFIX_DIGITS - 1).replace(/[\ud800-\udbff]$/, '');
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
