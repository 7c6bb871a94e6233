const MAX_LENGTH = 1000;

const LOOPBACK = /^(http:\/\/(?:127\.0\.0\.1|\[::1\]|localhost))(?::\d{1,5})?(?=[/?]|$)/;

/** Schemes that a browser acts on by itself, or that send the code over the network. */
const NOT_AN_APP =
  /^(about|blob|data|file|filesystem|ftps?|http|intent|javascript|mailto|smb|vbscript|view-source|wss?|web\+.*):$/;

export interface Destination {
  readonly type: 'site' | 'loopback' | 'app';
  readonly host: string;
}

/** Where `uri` sends a code, if it may be a redirect URI at all (RFC 8252, section 7). */
export function destinationOf(uri: string): Destination | undefined {
  const url = uri.length <= MAX_LENGTH && /^[!$-[\]-~]+$/.test(uri) ? URL.parse(uri) : null;
  if (url === null || url.username || url.password) return undefined;
  if (uri.startsWith('https://')) return { type: 'site', host: url.host };
  if (LOOPBACK.test(uri)) return { type: 'loopback', host: url.host };
  const isApp = url.protocol !== 'https:' && !NOT_AN_APP.test(url.protocol);
  return isApp ? { type: 'app', host: `${url.protocol}//${url.host}` } : undefined;
}

/** A URI must match character for character, except that loopback may use any port. */
export const isRegistered = (registered: readonly string[], uri: string) =>
  registered.some((each) => each.replace(LOOPBACK, '$1') === uri.replace(LOOPBACK, '$1'));
