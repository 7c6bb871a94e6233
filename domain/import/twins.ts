export interface Address {
  readonly slug: string;
  readonly url: string;
}

export type Owned = Address & { readonly team: string };

/** Two spellings of one URL have the same key. As in HTTP, a trailing slash makes another URL. */
export const urlKey = (url: string) => (URL.canParse(url) ? new URL(url).href : url);

/** Two URLs with the same key are likely to be one server, though they need not be. */
export const twinKey = (url: string) => urlKey(url).replace(/\/+$/, '').toLowerCase();

export const twinWarning = (twin: string) =>
  `It may be the same server as "${twin}": their URLs differ by no more than a trailing slash or letter case.`;

/** The slug of another of the team's servers that has the URL of `server`, or nearly. */
export const twinOf = (server: Owned, registered: readonly Owned[]) =>
  registered.find(
    ({ slug, team, url }) =>
      team === server.team && slug !== server.slug && twinKey(url) === twinKey(server.url),
  )?.slug;
