import { createRateLimiter, type RateLimits } from '../../domain/gateway/rate-limit.js';
import type { Admitted } from './admission.js';
import { refusal, type RpcError } from './errors.js';

export type Throttle = (
  caller: Admitted,
  now: number,
) => { readonly error: RpcError; readonly refused: number } | undefined;

/** `what` names the requests that share this allowance. */
export function createThrottle(limits: RateLimits, what: string): Throttle {
  const limiter = createRateLimiter(limits);
  return ({ credentialId, principal }, now) => {
    const exceeded = limiter(credentialId, principal, now);
    if (exceeded === undefined) return undefined;
    const { limit, of, retryAfterSeconds: wait, refused } = exceeded;
    const message = `This ${of} may make ${limit} ${what} a minute. Try again in ${wait} s.`;
    return { error: refusal(429, 'rate_limited', message, { 'retry-after': `${wait}` }), refused };
  };
}
