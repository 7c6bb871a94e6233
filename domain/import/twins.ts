type Values = Readonly<Record<string, string>>;

export interface Address {
  readonly slug: string;
  readonly url: string;
  /** The plain parameters. No secret is part of an address. */
  readonly query?: Values | undefined;
  readonly headers?: Values | undefined;
  /** A secret may choose the server, so one with another slug is no more than a twin. */
  readonly matchSlug?: boolean | undefined;
}

export type Owned = Address & { readonly team: string };

/** Two spellings of one URL have the same key. As in HTTP, a trailing slash makes another URL. */
const urlKey = (url: string) => (URL.canParse(url) ? new URL(url).href : url);

const pairs = (values: Values = {}, spelled = (name: string) => name) =>
  Object.entries(values)
    .map(([name, value]) => JSON.stringify([spelled(name), value]))
    .toSorted();

/** Two addresses with the same key are one server, in whatever order their values are written. */
export const addressKey = ({ url, query, headers }: Address) =>
  JSON.stringify([urlKey(url), pairs(query), pairs(headers, (name) => name.toLowerCase())]);

/** Streams of blocks are named after this, so it must not change. */
export const likelyUrl = (url: string) => urlKey(url).replace(/\/+$/, '').toLowerCase();

/** Two addresses with the same key are likely to be one server, though they need not be. */
export const twinKey = ({ url, query }: Address) => JSON.stringify([likelyUrl(url), pairs(query)]);

export const twinWarning = (twin: string) =>
  `It may be the same server as "${twin}": their URLs differ by no more than a trailing slash or letter case.`;

/** The slug of another of the team's servers that has the URL and query of `server`, or nearly. */
export const twinOf = (server: Owned, registered: readonly Owned[]) =>
  registered.find(
    (other) =>
      other.team === server.team &&
      other.slug !== server.slug &&
      twinKey(other) === twinKey(server),
  )?.slug;
