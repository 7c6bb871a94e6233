import { endpointProblem } from './address-guard.js';
import type { AddressPolicy } from './address-policy.js';

export const MAX_URL_LENGTH = 2000;

export interface UrlProblem {
  readonly code: 'invalid_url' | 'address_not_allowed';
  /** Never quotes the URL, which may hold a credential. */
  readonly message: string;
}

/** The check on save: the URL's form, and its address where that is written out. */
export function urlProblem(url: string, policy: AddressPolicy): UrlProblem | undefined {
  const form = formProblem(url);
  if (form) return { code: 'invalid_url', message: form };
  // Parsing turns decimal, octal, hexadecimal and full-width spellings into the plain address.
  const address = endpointProblem(new URL(url), policy);
  return address ? { code: 'address_not_allowed', message: address } : undefined;
}

/** Refuses what URL parsers silently repair, so the text that a reviewer sees is where calls go. */
function formProblem(url: string): string | undefined {
  if (url.length > MAX_URL_LENGTH) return `The URL is longer than ${MAX_URL_LENGTH} characters.`;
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
