import { z } from 'zod';
import { eventType, factLog, type EventOf, type Recorded, type Shape } from '../events.js';
import { FAILURE_CODES } from './failure.js';

export const CHECK_TRIGGERS = ['scheduled', 'manual', 'refresh', 'register', 'edit'] as const;
export type CheckTrigger = (typeof CHECK_TRIGGERS)[number];

export const failureSchema = z.object({ code: z.enum(FAILURE_CODES), message: z.string() });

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
});

const EVENTS = { HealthChecked: eventType(1, checked) };
export type HealthChecked = EventOf<typeof EVENTS>;

/** `health-<serverId>`. No decision depends on it, and its events are not audit entries. */
export const health = factLog('health', EVENTS);

export const CHECKS_KEPT = 100;

export interface HealthStatus extends Check {
  readonly at: string;
  readonly endpoint: number;
  /** When the present run of failures began. */
  readonly failingSince?: string | undefined;
}

export const failingSinceOf = ({ data, metadata }: Recorded<HealthChecked>) =>
  data.ok ? undefined : (data.failingSince ?? metadata.at);

/** A server's health follows from its last check alone, so older ones can be trimmed away. */
export const statusAfter = (last: Recorded<HealthChecked>): HealthStatus => ({
  ...last.data,
  at: last.metadata.at,
  failingSince: failingSinceOf(last),
});

/** A check of an earlier URL that ends late says nothing about the present one, and is dropped. */
export function nextCheck(
  last: Recorded<HealthChecked> | undefined,
  check: HealthChecked['data'],
): HealthChecked | undefined {
  if (last && last.data.endpoint > check.endpoint) return undefined;
  const continues = !check.ok && last?.data.endpoint === check.endpoint;
  const failingSince = continues ? failingSinceOf(last) : undefined;
  return { type: 'HealthChecked', data: { ...check, failingSince } };
}
