import type { Aggregate, Event, Recorded } from '../events.js';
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

/**
 * `endpoint` says which of the server's successive URLs was checked. A failure that follows another
 * says when their run began.
 */
export type HealthChecked = Event<
  'HealthChecked',
  Check & { slug: string; endpoint: number; failingSince?: string | undefined }
>;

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

export const failingSinceOf = ({ data, metadata }: Recorded<HealthChecked>) =>
  data.ok ? undefined : (data.failingSince ?? metadata.at);

/** How a server stands follows from its last check alone, so older ones can be trimmed away. */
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
