import type { AddressPolicy } from '../address/address-policy.js';
import { MAX_URL_LENGTH, urlProblem, type UrlProblem } from '../address/server-url.js';

const malformed = (message: string): UrlProblem => ({ code: 'invalid_url', message });

/** As for a server's URL, except that it may have a query: many receivers put a token there. */
export function webhookUrlProblem(url: string, policy: AddressPolicy): UrlProblem | undefined {
  if (url.length > MAX_URL_LENGTH) {
    return malformed(`The URL is longer than ${MAX_URL_LENGTH} characters.`);
  }
  if (/[\s#\p{C}]/u.test(url)) {
    return malformed("The URL can't contain spaces, invisible characters or a fragment.");
  }
  if (/^[^/]*\/\/[^/?]*@/.test(url)) {
    return malformed("The URL can't contain a user name or password.");
  }
  return urlProblem(url.replace(/\?.*/, ''), policy);
}
