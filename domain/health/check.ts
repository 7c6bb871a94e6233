import { z } from 'zod';
import { eventType, factLog, type EventOf, type Recorded, type Shape } from '../events.js';
import { FAILURE_CODES } from './failure.js';

export const CHECK_TRIGGERS = ['scheduled', 'manual', 'refresh', 'register', 'edit'] as const;
export type CheckTrigger = (typeof CHECK_TRIGGERS)[number];

export const failureSchema = z.object({
  code: z.enum(FAILURE_CODES),
  message: z.string(),
  asksFor: z.enum(['oauth', 'credentials']).optional(),
  redirectsTo: z.string().optional().meta({ description: 'Where a redirect leads.' }),
});

export const checkSchema = z.object({
  ok: z.boolean(),
  latencyMs: z.number(),
  trigger: z.enum(CHECK_TRIGGERS),
  httpStatus: z.number().optional(),
  error: failureSchema.optional(),
  /** An OAuth server answered a check without a token with its challenge, as it should. */
  requiresSignIn: z.literal(true).optional(),
});
export type Check = Shape<typeof checkSchema>;

const checked = checkSchema.extend({
  slug: z.string(),
  /** Which of the server's successive URLs was checked. */
  endpoint: z.number(),
  /** A failure that follows another says when their run began. */
  failingSince: z.string().optional(),
  /** A pass that follows another says when their run began. An edit begins a new run. */
  passingSince: z.string().optional(),
  /** Why the latest check that listed the server failed. A handshake does not clear it. */
  listingError: failureSchema.optional(),
  /** When the latest reading began, which may have found nothing to record. */
  readAt: z.string().optional(),
});

const EVENTS = { HealthChecked: eventType(1, checked) };
export type HealthChecked = EventOf<typeof EVENTS>;

/** `health-<serverId>`. No decision depends on it, and its events are not audit entries. */
export const health = factLog('health', EVENTS);

export const CHECKS_KEPT = 100;

/** `failingSince` or `passingSince` says when the present run of checks began. */
export type HealthStatus = HealthChecked['data'] & { readonly at: string };

export const failingSinceOf = ({ data, metadata }: Recorded<HealthChecked>) =>
  data.ok ? undefined : (data.failingSince ?? metadata.at);

const passingSinceOf = ({ data, metadata }: Recorded<HealthChecked>) =>
  data.ok ? (data.passingSince ?? metadata.at) : undefined;

/** A server's health follows from its last check alone, so older ones can be trimmed away. */
export const statusAfter = (last: Recorded<HealthChecked>): HealthStatus => ({
  ...last.data,
  at: last.metadata.at,
  failingSince: failingSinceOf(last),
  passingSince: passingSinceOf(last),
});

/** A check of an earlier URL that ends late says nothing about the present one, and is dropped. */
export function nextCheck(
  last: Recorded<HealthChecked> | undefined,
  check: HealthChecked['data'],
  hasListed = false,
): HealthChecked | undefined {
  if (last && last.data.endpoint > check.endpoint) return undefined;
  const before = last?.data.endpoint === check.endpoint ? statusAfter(last) : undefined;
  const data = {
    ...check,
    failingSince: check.ok ? undefined : before?.failingSince,
    passingSince: check.ok && check.trigger !== 'edit' ? before?.passingSince : undefined,
    listingError: hasListed ? check.error : before?.listingError,
    readAt: check.readAt ?? before?.readAt,
  };
  return { type: 'HealthChecked', data };
}
