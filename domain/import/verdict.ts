import type { AddressPolicy } from '../address/address-policy.js';
import { urlProblem } from '../address/server-url.js';
import type { SkipReason } from './entry.js';

export interface Address {
  readonly slug: string;
  readonly url: string;
}

/** What to do with a server that is to be imported, given what the installation has already. */
export type ImportVerdict =
  | { readonly action: 'register' }
  /** The team has this URL, under `slug`. */
  | { readonly action: 'keep'; readonly slug: string }
  | { readonly action: 'skip'; readonly reason: SkipReason; readonly message: string };

/** Two spellings of one URL have the same key. As in HTTP, a trailing slash makes another URL. */
export const urlKey = (url: string) => (URL.canParse(url) ? new URL(url).href : url);

/** A verdict tells of another team's server only that its slug is taken, as registering would. */
export function importVerdicts(
  wanted: readonly Address[],
  team: string,
  registered: readonly (Address & { readonly team: string })[],
  policy: AddressPolicy,
): ImportVerdict[] {
  const bySlug = new Map(registered.map((server) => [server.slug, server]));
  const own = registered.filter((server) => server.team === team);
  const ownByUrl = new Map(own.map((server) => [urlKey(server.url), server]));
  return wanted.map(({ slug, url }) => {
    const holder = bySlug.get(slug);
    const isOwn = holder?.team === team;
    const same = isOwn && urlKey(holder.url) === urlKey(url) ? holder : ownByUrl.get(urlKey(url));
    if (same) return { action: 'keep', slug: same.slug };
    const problem = urlProblem(url, policy);
    if (problem) return { action: 'skip', reason: problem.code, message: problem.message };
    if (holder === undefined) return { action: 'register' };
    const by = isOwn ? 'a server with another URL' : "another team's server";
    const message = `The slug "${slug}" is taken by ${by}.`;
    return { action: 'skip', reason: 'slug_taken', message };
  });
}
