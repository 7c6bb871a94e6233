import type { FailureCode } from '../../domain/health/failure.js';

/** A request that got no complete answer. The message holds no URL, address or header value. */
export class OutboundError extends Error {
  override readonly name = 'OutboundError';
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}

export interface FetchLimits {
  /** The time limit of the whole exchange, body included. It is 10 seconds unless given. */
  readonly timeoutMs?: number;
  /** The size limit of the answer's body. It is 1 MiB unless given. */
  readonly maxBytes?: number;
}

/**
 * `fetch` behind the address guard. The body has been read when the promise resolves, and a
 * redirect is returned, never followed. Rejects with an `OutboundError`, or the signal's reason.
 */
export type GuardedFetch = (
  url: string | URL,
  init?: RequestInit & FetchLimits,
) => Promise<Response>;
