import type { Aggregate, Event } from '../events.js';
import type { Failure } from './failure.js';

export const CHECK_TRIGGERS = ['scheduled', 'manual', 'refresh', 'register', 'edit'] as const;
export type CheckTrigger = (typeof CHECK_TRIGGERS)[number];

export interface Check {
  readonly ok: boolean;
  readonly latencyMs: number;
  readonly trigger: CheckTrigger;
  readonly httpStatus?: number | undefined;
  readonly error?: Failure | undefined;
  /** An OAuth server answered a check without a token with its challenge, as it should. */
  readonly requiresSignIn?: true | undefined;
}

export const REQUIRES_SIGN_IN = 'Reachable — requires sign-in';

/** `endpoint` says which of the server's successive URLs was checked. */
export type HealthChecked = Event<'HealthChecked', Check & { slug: string; endpoint: number }>;

/** `health-<serverId>`. No decision depends on it, and its events are not audit entries. */
export const health: Aggregate<undefined, HealthChecked> = {
  category: 'health',
  initial: undefined,
  fold: () => undefined,
  audit: () => undefined,
};

export const CHECKS_KEPT = 100;

export interface HealthStatus extends Check {
  readonly at: string;
  readonly endpoint: number;
  /** When the present run of failures began. */
  readonly failingSince?: string | undefined;
}

/** A check of an earlier URL that ends late says nothing about the present one. */
export function evolveHealth(
  status: HealthStatus | undefined,
  check: HealthChecked['data'],
  at: string,
): HealthStatus {
  if (status && status.endpoint > check.endpoint) return status;
  const began = status?.endpoint === check.endpoint ? status.failingSince : undefined;
  return { at, failingSince: check.ok ? undefined : (began ?? at), ...check };
}
