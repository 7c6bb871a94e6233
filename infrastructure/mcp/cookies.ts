import { parseSetCookie } from 'cookie';

const MAX_COOKIES = 20;
const MAX_COOKIE_LENGTH = 4096;

const asSent = (value: string) => value;

/** Keeps what `Set-Cookie` fields say. A session has one URL, so paths and domains do not matter. */
export function storeCookies(jar: Map<string, string>, fields: string | string[]) {
  for (const field of [fields].flat().slice(0, MAX_COOKIES)) {
    const { name, value = '', maxAge, expires } = parseSetCookie(field, { decode: asSent });
    const isOver = maxAge === undefined ? expires && expires.getTime() <= Date.now() : maxAge <= 0;
    const isSendable =
      name.length + value.length <= MAX_COOKIE_LENGTH && /^[ -~]+$/.test(name + value);
    if (isOver) jar.delete(name);
    else if (name && isSendable && (jar.has(name) || jar.size < MAX_COOKIES)) jar.set(name, value);
  }
}

/** Adds the cookies to `headers`, after those of a `Cookie` header that the settings give. */
export function addCookies(headers: string[], jar: ReadonlyMap<string, string>) {
  const cookies = Array.from(jar, ([name, value]) => `${name}=${value}`).join('; ');
  const at = headers.findIndex((name, index) => index % 2 === 0 && name === 'cookie');
  if (at < 0) headers.push('cookie', cookies);
  else headers[at + 1] += `; ${cookies}`;
}
