import type { Principal } from './use.js';

export const RATE_WINDOW_MS = 60_000;

/** Each limit is a number of requests a minute. */
export interface RateLimits {
  readonly perKey: number;
  readonly perPerson: number;
  readonly perServiceAccount: number;
}

type Counted = 'key' | 'person' | 'service account';

interface Window {
  readonly endsAt: number;
  used: number;
  /** How many requests the limit has refused in this minute. */
  refused: number;
}

/**
 * Counts a request against its key and its holder, or says which of them is used up. A minute
 * begins with its first request. A refused request uses up nothing. `now` must never go back.
 */
export function createRateLimiter({ perKey, perPerson, perServiceAccount }: RateLimits) {
  const windows = new Map<string, Window>();
  let sweepAt = 0;

  function windowOf(id: string, now: number): Window {
    let window = windows.get(id);
    if (window === undefined || window.endsAt <= now) {
      windows.set(id, (window = { endsAt: now + RATE_WINDOW_MS, used: 0, refused: 0 }));
    }
    return window;
  }

  function sweep(now: number) {
    sweepAt = now + RATE_WINDOW_MS;
    for (const [id, { endsAt }] of windows) if (endsAt <= now) windows.delete(id);
  }

  return (key: string, holder: Pick<Principal, 'type' | 'id'>, now: number) => {
    if (now >= sweepAt) sweep(now);
    const ofKey = windowOf(key, now);
    const ofHolder = windowOf(holder.id, now);
    const exceeded =
      (holder.type === 'user'
        ? refuse(ofHolder, perPerson, 'person', now)
        : refuse(ofHolder, perServiceAccount, 'service account', now)) ??
      refuse(ofKey, perKey, 'key', now);
    if (exceeded === undefined) {
      ofKey.used++;
      ofHolder.used++;
    }
    return exceeded;
  };
}

function refuse(window: Window, limit: number, of: Counted, now: number) {
  if (window.used < limit) return undefined;
  const retryAfterSeconds = Math.ceil((window.endsAt - now) / 1000);
  return { limit, of, retryAfterSeconds, refused: ++window.refused };
}
