import { PUBLIC_ONLY } from '../address/address-policy.js';
import { urlProblem } from '../address/server-url.js';
import { clip } from '../clip.js';
import { ALLOWANCE_LIMITS } from '../server/allowances.js';
import { SERVER_LIMITS } from '../server/settings.js';
import { slugOf } from '../slug.js';
import { Skip, type Connection, type Entry, type Filled } from './entry.js';
import { suggestsSecret } from './secrecy.js';
import { placeWords, plainValues, secretValues, sentValues, type Secret } from './sent-values.js';
import type { Address } from './twins.js';
import { unresolved } from './variables.js';

interface SecretInput {
  readonly name: string;
  readonly value: string;
  readonly in?: 'query';
}

/** The body that registers a server. It holds the secrets, so it is never shown. */
export interface Registration extends Omit<Address, 'matchSlug'> {
  readonly name: string;
  readonly description: string;
  readonly timeoutSeconds?: number;
  readonly maxCallSeconds?: number;
  readonly auth:
    | { readonly mode: 'none' }
    | (SecretInput & { readonly mode: 'header'; readonly more?: SecretInput[] });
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

function authOf(secrets: readonly Secret[]): Registration['auth'] {
  const [first, ...more] = secrets.map(({ name, value, in: where }) =>
    where === 'query' ? { name, value, in: where } : { name, value },
  );
  return first ? { mode: 'header', ...first, ...(more.length > 0 && { more }) } : { mode: 'none' };
}

/** A client's limit that is above the longest timeout becomes the longest call. */
function limitsOf(callSeconds: number | undefined) {
  if (callSeconds === undefined) return { limits: {}, notes: [] };
  const seconds = Math.min(Math.ceil(callSeconds), ALLOWANCE_LIMITS.maxCallSeconds.max);
  const timeoutSeconds = Math.min(seconds, SERVER_LIMITS.timeoutSeconds.max);
  const isLong = seconds > timeoutSeconds;
  const silence = isLong ? `, if it is never silent for ${timeoutSeconds} s` : '';
  return {
    limits: { timeoutSeconds, ...(isLong && { maxCallSeconds: seconds }) },
    notes: [`A call may last ${seconds} s${silence}.`],
  };
}

/** A parameter that is secret only for doubt, such as a project's id, may choose the server. */
const mayChoose = (place: Pick<Secret, 'name' | 'in'>) =>
  place.in === 'query' && !suggestsSecret(place.name);

export function addressOf(entry: Entry, connection: Connection, slugPrefix: string): Address {
  const url = urlOf(connection.url);
  const slug = slugOf(slugPrefix + (slugOf(entry.shortName) || new URL(url).hostname));
  if (slug === '') throw new Skip('malformed', 'No slug can be made from its name.');
  const sent = sentValues(connection);
  const [query, headers] = [plainValues(sent, 'query'), plainValues(sent, 'header')];
  const matchSlug = sent.some((each) => !each.isPlain && mayChoose(each));
  return {
    slug,
    url,
    ...(query && { query }),
    ...(headers && { headers }),
    ...(matchSlug && { matchSlug }),
  };
}

/** What would be registered for an entry, and what the person should know about that. */
export function registrationOf(entry: Entry, connection: Connection, address: Address) {
  const ofEntry = connection.notes();
  const { secrets, notes: ofValues } = secretValues(sentValues(connection));
  const { limits, notes: ofLimits } = limitsOf(connection.callSeconds);
  const { matchSlug: _, ...shown } = address;
  const registration: Registration = {
    ...shown,
    ...limits,
    name: oneLine(entry.title ?? entry.name, SERVER_LIMITS.name) || address.slug,
    description: oneLine(entry.description ?? '', SERVER_LIMITS.description),
    auth: authOf(secrets),
  };
  const sources = (what: string, filled: Filled) =>
    filled.variables.length > 0 ? [`${what} filled from ${namesIn(filled).join(', ')}.`] : [];
  const notes = [
    ...ofEntry,
    ...ofValues,
    ...sources('Its URL is', connection.url),
    ...secrets.flatMap((each) => sources(`It will be sent the ${placeWords(each)},`, each.filled)),
    ...ofLimits,
  ];
  return {
    registration,
    /** The secrets that may tell it from another entry with its address. */
    choice: JSON.stringify(
      secrets
        .filter(mayChoose)
        .map(({ name, value }) => `${name}=${value}`)
        .toSorted(),
    ),
    described: {
      ...shown,
      secrets: secrets.map(({ name, in: where }) => ({ name, in: where })),
      notes,
    },
  };
}
