import type { AddressPolicy } from '../address/address-policy.js';
import { urlProblem } from '../address/server-url.js';
import type { SkipReason } from './entry.js';
import { addressKey, twinKey, twinWarning, type Address, type Owned } from './twins.js';

/** What to do with a server that is to be imported, given what the installation has already. */
export type ImportVerdict =
  | { readonly action: 'register'; readonly twin?: string | undefined }
  /** The team has this address, under `slug`. */
  | { readonly action: 'keep'; readonly slug: string }
  | {
      readonly action: 'skip';
      readonly reason: SkipReason;
      readonly message: string;
      readonly twin?: string | undefined;
    };

/** A verdict tells of another team's server only that its slug is taken, as registering would. */
export function importVerdicts(
  wanted: readonly Address[],
  team: string,
  registered: readonly Owned[],
  policy: AddressPolicy,
): ImportVerdict[] {
  const bySlug = new Map(registered.map((server) => [server.slug, server]));
  const own = registered.filter((server) => server.team === team);
  const ownByAddress = new Map(own.map((server) => [addressKey(server), server]));
  const twins = new Map(own.map((server) => [twinKey(server), server.slug]));
  return wanted.map((address) => {
    const { slug, url, matchSlug } = address;
    const key = addressKey(address);
    const holder = bySlug.get(slug);
    const isOwn = holder?.team === team;
    const renamed = matchSlug ? undefined : ownByAddress.get(key);
    const same = isOwn && addressKey(holder) === key ? holder : renamed;
    if (same) return { action: 'keep', slug: same.slug };
    const problem = urlProblem(url, policy);
    if (problem) return { action: 'skip', reason: problem.code, message: problem.message };
    const twin = twins.get(twinKey(address));
    if (holder === undefined) return { action: 'register', twin };
    const by = isOwn ? 'a server with another URL, query or headers' : "another team's server";
    const message = `The slug "${slug}" is taken by ${by}.${twin ? ` ${twinWarning(twin)}` : ''}`;
    return { action: 'skip', reason: 'slug_taken', message, twin };
  });
}
