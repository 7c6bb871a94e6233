import { endpointProblem } from './address-guard.js';
import type { AddressPolicy, Purpose } from './address-policy.js';

export const MAX_URL_LENGTH = 2000;

interface UrlProblem {
  readonly code: 'invalid_url' | 'address_not_allowed';
  /** The message never quotes the URL, which may hold a credential. */
  readonly message: string;
}

const TOO_LONG = `The URL is longer than ${MAX_URL_LENGTH} characters.`;

const malformed = (message: string): UrlProblem => ({ code: 'invalid_url', message });

/** The check on save: the URL's form, and its address where that is written out. */
export function urlProblem(
  url: string,
  policy: AddressPolicy,
  purpose: Purpose = 'server',
): UrlProblem | undefined {
  const form = formProblem(url);
  if (form) return malformed(form);
  // Parsing turns decimal, octal, hexadecimal and full-width spellings into the plain address.
  const address = endpointProblem(new URL(url), policy, purpose);
  return address ? { code: 'address_not_allowed', message: address } : undefined;
}

/** A webhook's URL may also have a query, since many receivers put a token there. */
export function webhookUrlProblem(url: string, policy: AddressPolicy): UrlProblem | undefined {
  if (url.length > MAX_URL_LENGTH) return malformed(TOO_LONG);
  if (/[\s#\p{C}]/u.test(url)) {
    return malformed("The URL can't contain spaces, invisible characters or a fragment.");
  }
  if (/^[^/]*\/\/[^/?]*@/.test(url)) {
    return malformed("The URL can't contain a user name or password.");
  }
  return urlProblem(url.replace(/\?.*/, ''), policy, 'other');
}

/** Refuses what URL parsers silently repair, so the text that a reviewer sees is where calls go. */
export function formProblem(url: string): string | undefined {
  if (url.length > MAX_URL_LENGTH) return TOO_LONG;
  if (/[\s\\\p{C}]/u.test(url)) {
    return "The URL can't contain spaces, backslashes or invisible characters.";
  }
  const authority = /^https?:\/\/([^/?#]+)/i.exec(url)?.[1];
  if (authority === undefined || !URL.canParse(url)) {
    return 'Enter a full https URL, such as https://tools.example.com/mcp.';
  }
  if (authority.includes('@')) {
    return "The URL can't contain a user name or password: credentials go in the authentication settings.";
  }
  if (/[?#]/.test(url)) {
    return "The URL can't contain a query or a fragment: credentials go in the authentication settings.";
  }
  return undefined;
}
