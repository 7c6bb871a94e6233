import type { Holder } from '../access/credential.js';
import type { CapabilityKind } from '../capability/capability.js';

export const CALL_OUTCOME_LABELS = {
  ok: 'Answered',
  tool_error: 'The tool reported an error',
  error: 'The server answered with an error',
  failed: 'The exchange with the server failed',
  cancelled: 'Cancelled',
  denied: 'Unknown, withdrawn or not selected',
  rate_limited: 'Over a rate limit',
  refused: 'Refused',
} as const;

export type CallOutcomeName = keyof typeof CALL_OUTCOME_LABELS;
export const CALL_OUTCOMES = Object.keys(CALL_OUTCOME_LABELS) as CallOutcomeName[];

const MAX_RECORDED_NAME = 2048;

/**
 * One call, without its arguments or result. Every field is always present and is a string, an
 * integer or null, and is stored exactly, so a record read back has the same canonical JSON.
 */
export interface CallRecord {
  /** A version 7 UUID. */
  readonly id: string;
  /** When the request had arrived, to the millisecond. */
  readonly at: string;
  readonly callerType: Holder['type'];
  readonly callerId: string;
  readonly credentialId: string;
  readonly gatewayId: string;
  readonly gateway: string;
  /** The gateway's team, or null for a platform gateway. */
  readonly gatewayTeam: string | null;
  /** The server's fields are null when the name led to none that the gateway selects. */
  readonly serverId: string | null;
  readonly server: string | null;
  readonly serverTeam: string | null;
  readonly kind: CapabilityKind;
  /** The capability's name or URI, as the client gave it. */
  readonly name: string;
  /** The server's own identifier of the capability, and its fingerprint, if one was served. */
  readonly capability: string | null;
  readonly fingerprint: string | null;
  readonly outcome: CallOutcomeName;
  /** Why the call was refused, the class of a failure, or the server's error code. */
  readonly reason: string | null;
  readonly latencyMs: number;
  readonly requestBytes: number;
  readonly responseBytes: number;
  readonly traceId: string | null;
}

/**
 * A name as a database can hold it: bounded, with U+FFFD for NUL and lone surrogates. It is a copy,
 * so a waiting record does not keep alive the request that the name was cut from.
 */
export const recordedName = (name: string) =>
  Buffer.from(name.slice(0, MAX_RECORDED_NAME)).toString().replaceAll('\0', '\ufffd');

/** The audit action that seals a batch of call records. */
export const SEAL_ACTION = 'calls.seal';
