import { PUBLIC_ONLY } from '../address/address-policy.js';
import { urlProblem } from '../address/server-url.js';
import { clip } from '../clip.js';
import { HEADER_LIMITS, headerNameProblem, headerValueProblem } from '../server/header-rules.js';
import { SERVER_LIMITS } from '../server/settings.js';
import { slugOf } from '../slug.js';
import { Skip, type Connection, type Credentials, type Entry, type Filled } from './entry.js';
import type { Address } from './twins.js';
import { unresolved } from './variables.js';

const SET_ANYWAY = /^(accept|content-type|mcp-protocol-version)$/i;
const PLACEHOLDER = /<[^<>]*>|\{\{|(^|\s)\$[A-Z][A-Z\d_]*$|\byour[-_ ]/i;

/** The body that registers a server. It holds the header's value, so it is never shown. */
export interface Registration {
  readonly slug: string;
  readonly name: string;
  readonly description: string;
  readonly url: string;
  readonly auth:
    | { readonly mode: 'none' }
    | { readonly mode: 'header'; readonly name: string; readonly value: string };
}

const oneLine = (text: string, max: number) =>
  clip(text, max)
    .toWellFormed()
    .replaceAll(/\p{Cc}/gu, ' ')
    .trim();

const namesIn = ({ variables }: Filled) => [...new Set(variables.map(({ name }) => name))];

function urlOf({ text, variables }: Filled) {
  const secret = variables.find(({ isSecret }) => isSecret);
  if (secret) {
    const message = `Its URL would hold ${secret.name}, and a URL stays in the history for good.`;
    throw new Skip('secret_in_url', message);
  }
  const url = text.trim();
  if (/[<>{}]/.test(url)) throw unresolved('Its URL has a placeholder in it.');
  // Only the form is judged here. Which addresses are allowed is for the installation to say.
  const problem = urlProblem(url, PUBLIC_ONLY);
  if (problem?.code === 'invalid_url') throw new Skip('invalid_url', problem.message);
  return url;
}

function headerOf({ headers }: Credentials) {
  const wanted = headers
    .map(({ name, value }) => ({ name: name.trim(), value: value.text.trim(), filled: value }))
    .filter(({ name, value }) => value !== '' && !SET_ANYWAY.test(name));
  for (const { name, value, filled } of wanted) {
    // A name at fault is not quoted: a whole header, value and all, may have been put there.
    const misnamed = name.length > HEADER_LIMITS.name ? 'is too long' : headerNameProblem(name);
    if (misnamed) throw new Skip('invalid_header', `The name of one of its headers ${misnamed}.`);
    const problem = value.length > HEADER_LIMITS.value ? 'is too long' : headerValueProblem(value);
    if (problem) throw new Skip('invalid_header', `The value of its header ${name} ${problem}.`);
    if (filled.variables.length === 0 && PLACEHOLDER.test(value)) {
      throw unresolved(`Its header ${name} has a placeholder for a value.`);
    }
  }
  if (wanted.length > 1) {
    const names = wanted.map(({ name }) => name).join(', ');
    throw new Skip('several_headers', `It has the headers ${names}, and a server can have one.`);
  }
  return wanted[0];
}

export function addressOf(entry: Entry, connection: Connection, slugPrefix: string): Address {
  const url = urlOf(connection.url);
  const slug = slugOf(slugPrefix + (slugOf(entry.shortName) || new URL(url).hostname));
  if (slug === '') throw new Skip('malformed', 'No slug can be made from its name.');
  return { slug, url };
}

/** What would be registered for an entry, and what the person should know about that. */
export function registrationOf(entry: Entry, connection: Connection, { slug, url }: Address) {
  const credentials = connection.credentials();
  const header = headerOf(credentials);
  const registration: Registration = {
    slug,
    name: oneLine(entry.title ?? entry.name, SERVER_LIMITS.name) || slug,
    description: oneLine(entry.description ?? '', SERVER_LIMITS.description),
    url,
    auth: header ? { mode: 'header', name: header.name, value: header.value } : { mode: 'none' },
  };
  const sources = (what: string, filled?: Filled) =>
    filled?.variables.length ? [`${what} filled from ${namesIn(filled).join(', ')}.`] : [];
  const notes = [
    ...credentials.notes,
    ...sources('Its URL is', connection.url),
    ...sources(`It will be sent the header ${header?.name},`, header?.filled),
  ];
  return { registration, notes };
}
