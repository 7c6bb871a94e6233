import { z } from 'zod';
import { MAX_EMAIL_LENGTH, MAX_NAME_LENGTH } from '../access/person.js';
import { clip } from '../clip.js';

/** A name that somebody else chose, as one line of bounded length. */
export function displayName(given: unknown): string | undefined {
  if (typeof given !== 'string') return undefined;
  const line = given.toWellFormed().replaceAll(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ');
  return clip(line.trim(), MAX_NAME_LENGTH).trim() || undefined;
}

const address = z.string().max(MAX_EMAIL_LENGTH).regex(z.regexes.html5Email);

/** What an OpenID provider says of the person who signed in. An unverified email is left out. */
export function claimedIn(
  claims: Readonly<Record<string, unknown>> & { iss: string; sub: string },
  groupsClaim: string,
) {
  // Some providers send the flag as text.
  const isVerified = claims.email_verified === true || claims.email_verified === 'true';
  return {
    issuer: claims.iss,
    subject: claims.sub,
    name: displayName(claims.name) ?? displayName(claims.preferred_username),
    email: isVerified ? address.safeParse(claims.email).data : undefined,
    groups: [claims[groupsClaim]].flat().filter((group) => typeof group === 'string'),
  };
}

export type Claimed = ReturnType<typeof claimedIn>;
