import { appUrlOf, isLoopback, type Settings } from '../settings.js';
import { outcomesOf, problemsOr } from '../../application/ports/findings.js';

const { ok, warning } = outcomesOf('settings');

/** Settings that are valid, and still likely to be a mistake. */
export function checkSettings(settings: Settings) {
  const appUrl = new URL(appUrlOf(settings, settings.PORT));
  const isWildcard = ['0.0.0.0', '[::]'].includes(appUrl.hostname);
  return problemsOr(
    ok('They are valid.'),
    isWildcard &&
      warning(
        `Links and identity tokens name ${appUrl.origin}, which no client can use.`,
        'Set APP_URL to the public address.',
      ),
    !isWildcard &&
      !isLoopback(appUrl) &&
      appUrl.protocol === 'http:' &&
      warning(
        'APP_URL is plain http, so tokens and keys cross the network unencrypted.',
        'Put a proxy with TLS in front, and set APP_URL to its https address.',
      ),
    settings.ALLOW_LOOPBACK_SERVERS &&
      warning(
        "Editors can register any of this machine's own services as a server.",
        'Unset ALLOW_LOOPBACK_SERVERS outside demos and tests.',
      ),
    settings.HEALTH_CHECK_INTERVAL === 0 &&
      warning(
        'Scheduled checks are off, so a changed definition is noticed only by a refresh.',
        'Unset HEALTH_CHECK_INTERVAL, or set it to such as 5m.',
      ),
  );
}
