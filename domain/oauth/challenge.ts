import { ASKED_FOR, type Failure } from '../health/failure.js';
import { SCOPE_LIMITS, scopeSet } from './scopes.js';

/** A word, and its value if it is a parameter. Servers leave URLs unquoted, against the grammar. */
const ITEM = /([^\s,="]+)(?:[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"?|([^\s,]*)))?/g;

/** The Bearer challenge among those of a `WWW-Authenticate` header (RFC 9110, section 11.6.1). */
export function bearerChallenge(header = '') {
  let parameters: Map<string, string> | undefined;
  for (const [, word = '', quoted, bare] of header.matchAll(ITEM)) {
    const name = word.toLowerCase();
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    if (value !== undefined) parameters?.set(name, value);
    else if (parameters) break;
    else if (name === 'bearer') parameters = new Map();
  }
  return (
    parameters && {
      resourceMetadata: parameters.get('resource_metadata'),
      scopes: scopeSet(parameters.get('scope')?.split(' ', SCOPE_LIMITS.count) ?? []),
      error: parameters.get('error'),
    }
  );
}

export type Challenge = NonNullable<ReturnType<typeof bearerChallenge>>;

/** What a failure means if no credentials were sent: none can have been refused. */
export function withoutCredentials(failure: Failure, header: string | undefined): Failure {
  if (failure.code !== 'credentials_refused') return failure;
  const asksFor = bearerChallenge(header)?.resourceMetadata ? 'oauth' : 'credentials';
  const message = `It asks for ${ASKED_FOR[asksFor]}, and none is set up. ${failure.message}`;
  return { ...failure, asksFor, message };
}

/** Whether a 401 is the one that the server gave when its sign-in was discovered. */
export function isExpectedChallenge(header: string | undefined, challengeUrl: string | undefined) {
  const challenge = bearerChallenge(header);
  if (header !== undefined && challenge === undefined) return false;
  return challenge?.resourceMetadata === challengeUrl;
}
