import type { CallOutcomeName, CallRecord } from '../../domain/calls/call-record.js';
import type { CapabilityKind, CapabilityRef } from '../../domain/capability/capability.js';

/** All that a gateway needs. */
export interface CallWriter {
  /** Writing a record again changes nothing, so a write whose outcome is unknown can be repeated. */
  insert(records: readonly CallRecord[]): Promise<void>;
}

/** Every condition that is given must hold. */
export interface CallFilter {
  /** Only calls through these teams' gateways or to their servers. */
  readonly teams?: readonly string[] | undefined;
  readonly gateway?: string | undefined;
  readonly server?: string | undefined;
  /** One registration, where a slug may have had several. */
  readonly serverId?: string | undefined;
  readonly caller?: string | undefined;
  readonly kind?: CapabilityKind | undefined;
  readonly capability?: string | undefined;
  /** Any of these. */
  readonly capabilities?: readonly CapabilityRef[] | undefined;
  readonly fingerprint?: string | undefined;
  readonly outcome?: CallOutcomeName | undefined;
  /** Inclusive. */
  readonly from?: string | undefined;
  /** Exclusive. */
  readonly to?: string | undefined;
}

export const USAGE_GROUPINGS = ['capability', 'server', 'caller', 'gateway', 'outcome'] as const;
export const USAGE_INTERVALS = ['minute', 'hour', 'day'] as const;

export interface UsageQuery extends CallFilter {
  readonly by: (typeof USAGE_GROUPINGS)[number];
  readonly interval: (typeof USAGE_INTERVALS)[number];
  /** How many of the busiest groups to give. */
  readonly limit: number;
}

export interface UsageCounts {
  readonly calls: number;
  /** `tool_error`, `error` and `failed`. */
  readonly errors: number;
  /** `denied`, `rate_limited` and `refused`. */
  readonly refusals: number;
}

export interface UsagePoint extends UsageCounts {
  /** The start of the interval, in UTC. Intervals with no call are left out. */
  readonly at: string;
}

export interface Usage extends UsageCounts {
  /** Over the calls that were not refused. Null if there were none. */
  readonly meanLatencyMs: number | null;
  readonly series: UsagePoint[];
}

type GroupField =
  'server' | 'kind' | 'capability' | 'gateway' | 'outcome' | 'callerType' | 'callerId';

/** Has the fields that it is grouped by. */
export type UsageGroup = Usage & Partial<Pick<CallRecord, GroupField>>;

export interface CallRecords extends CallWriter {
  /** Newest first, from just after the record `after`. */
  list(
    filter: CallFilter,
    limit: number,
    after?: Pick<CallRecord, 'at' | 'id'>,
  ): Promise<CallRecord[]>;
  /** `total` covers every group, given or not. */
  usage(query: UsageQuery): Promise<{ total: Usage; groups: UsageGroup[] }>;
  /** Erases at most `limit` of the sealed records from before `time`, and says how many. */
  eraseBefore(time: string, limit: number): Promise<number>;
}
