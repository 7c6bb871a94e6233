import { placeKey, secretPlaces, type ServerAuth, type ServerSettings } from './settings.js';

/** Headers that carry the gateway's own claims. */
export const IDENTITY_HEADER = 'MCP-Gateway-Identity';
export const PROVIDER_HEADER = 'MCP-Gateway-Provider';
export const PROVIDER_TOKEN_HEADER = 'MCP-Gateway-Provider-Token';

export const HEADER_LIMITS = { name: 100, value: 8192 } as const;

/** A value shorter than this would be half given away by its last four characters. */
const SHORTEST_HINTED_VALUE = 8;
/** A shorter word of a header value may be a setting, such as a region, that definitions name too. */
const SHORTEST_KEY = 20;

const RESERVED = [IDENTITY_HEADER, PROVIDER_HEADER, PROVIDER_TOKEN_HEADER].map((name) =>
  name.toLowerCase(),
);
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;
const SET_BY_TRANSPORT =
  /^(host|accept(-encoding)?|content-.*|last-event-id|trace(parent|state)|mcp-(protocol-version|session-id|method|name|param-.*))$/;

/** A token of RFC 9110, section 5.6.2. */
export const isHeaderName = (name: string) => /^[\w!#$%&'*+.^`|~-]+$/.test(name);

export function headerNameProblem(name: string): string | undefined {
  const lower = name.toLowerCase();
  if (!isHeaderName(name)) {
    return 'is not a header name: use letters, digits and hyphens, with no colon or space';
  }
  if (RESERVED.includes(lower)) return 'is reserved for the gateway';
  if (HOP_BY_HOP.test(lower)) return 'is a hop-by-hop header, which never reaches a server';
  if (SET_BY_TRANSPORT.test(lower)) return 'is set by the MCP transport itself';
  return undefined;
}

const CREDENTIAL_NAME = /authorization|cookie|secret|passw|api.?key|(^|[^a-z]|access|auth)token$/i;

/** Whether a header or a parameter of this name is sure to hold a credential. */
export const namesCredential = (name: string) => CREDENTIAL_NAME.test(name);

export const headerValueProblem = (value: string) =>
  /^[\t\x20-\x7e]*$/.test(value) ? undefined : 'must be printable ASCII on one line';

export const lastFour = (value: string) =>
  value.length >= SHORTEST_HINTED_VALUE ? value.slice(-4) : undefined;

/** The words of a header value that are long enough to be taken for a key wherever they appear. */
export const keysIn = (value: string) =>
  value.split(/\s+/).filter((word) => word.length >= SHORTEST_KEY);

/** The identity token is the bearer token, unless another credential has that place. */
export const identityHeader = (auth: ServerAuth) =>
  auth.mode === 'oauth' ||
  (auth.mode === 'header' && secretPlaces(auth).map(placeKey).includes('header authorization'))
    ? IDENTITY_HEADER
    : 'Authorization';

/** The credentials that each call to a server carries, in words. */
export function callHeaders({ auth, userAuthorization, sendIdentityToken }: ServerSettings) {
  const headers: { name: string; carries: string }[] = [];
  const add = (name: string, carries: string) => headers.push({ name, carries });
  if (auth.mode === 'oauth') add('Authorization', "The caller's own token");
  for (const place of auth.mode === 'header' ? secretPlaces(auth) : []) {
    add(place.in === 'query' ? `?${place.name}=` : place.name, 'The stored value');
  }
  if (sendIdentityToken) add(identityHeader(auth), "The caller's signed identity");
  if (userAuthorization) {
    add(PROVIDER_HEADER, userAuthorization.provider);
    add(PROVIDER_TOKEN_HEADER, "The caller's own token at that provider");
  }
  return headers;
}
