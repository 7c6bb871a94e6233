import { AUDIT_ENTRIES } from './event-types.js';

const MINUTE = 60;
const HOUR = 3600;

/** The waits between a notice's attempts, which go on for a little over a day. */
const WAITS_SECONDS = [5, 30, 2 * MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 8 * HOUR, 16 * HOUR];
const MAX_AUDIT_WAIT_SECONDS = 10 * MINUTE;

export const DELIVERY_STATUSES = ['pending', 'delivered', 'failed'] as const;

/** How one attempt went. `error` is absent if it succeeded, and never holds the URL or the answer. */
export interface Attempt {
  readonly httpStatus?: number | undefined;
  readonly error?: string | undefined;
  readonly retryAfterSeconds?: number | undefined;
}

/**
 * How long to wait after a message has failed `attempts` times; nothing if it is given up. Audit
 * entries are never given up, since those after them could then not be sent in order.
 */
export function retryWaitSeconds(
  type: string,
  attempts: number,
  { retryAfterSeconds = 0 }: Attempt,
) {
  const usual = WAITS_SECONDS[attempts - 1];
  const wait = type === AUDIT_ENTRIES ? Math.min(usual ?? Infinity, MAX_AUDIT_WAIT_SECONDS) : usual;
  return wait && Math.max(wait, Math.min(retryAfterSeconds, HOUR));
}
