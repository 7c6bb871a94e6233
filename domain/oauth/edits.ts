import { same } from '../changes.js';
import { invalid } from '../refusal.js';
import type { ReviewReason } from '../server/events.js';
import type { ServerSettings } from '../server/settings.js';
import { isWider } from './scopes.js';
import { sameAuthorizationServer } from './settings.js';
import { partiesOf } from './terms.js';

/** A call carries one credential of the person's, never two. */
export function refuseTwoCredentials(mode: string | undefined, userAuthorization: unknown) {
  if (mode !== 'oauth' || !userAuthorization) return;
  const message =
    "can't be combined with OAuth mode: a call carries one credential. Set it to null";
  throw invalid('userAuthorization', message, 'excluded_combination');
}

export const signsEveryoneOut = (before: ServerSettings, after: ServerSettings) =>
  partiesOf(before) !== null && !same(partiesOf(before), partiesOf(after));

/** How a server would get more of people's access than its reviewer approved, if so. */
export function widening(before: ServerSettings, after: ServerSettings): ReviewReason | undefined {
  const [was, is] = [before.auth, after.auth];
  if (is.mode === 'oauth') {
    if (was.mode !== 'oauth') return 'oauth_added';
    if (!sameAuthorizationServer(was.authorizationServer, is.authorizationServer)) {
      return 'authorization_server_changed';
    }
    return isWider(is.scopes, was.scopes) ? 'scopes_widened' : undefined;
  }
  const [required, requires] = [before.userAuthorization, after.userAuthorization];
  if (!requires) return undefined;
  if (required?.providerId !== requires.providerId) return 'provider_required';
  return isWider(requires.scopes, required.scopes) ? 'scopes_widened' : undefined;
}
