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
}

/** `endpoint` says which of the server's successive URLs was checked. */
export type HealthChecked = Event<'HealthChecked', Check & { slug: string; endpoint: number }>;

/** `health-<serverId>`. No decision depends on it, and its events are not audit entries. */
export const health: Aggregate<undefined, HealthChecked> = {
  category: 'health',
  initial: undefined,
  fold: () => undefined,
  audit: () => undefined,
};
