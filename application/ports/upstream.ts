import type { Reading } from '../../domain/capability/capability.js';
import type { Failure } from '../../domain/health/failure.js';

/** A server, and how to reach it. */
export interface Target {
  readonly serverId: string;
  readonly url: string;
  /** How long one exchange may take. */
  readonly timeoutMs: number;
  /** Sent with every request of the exchange. */
  readonly headers: Readonly<Record<string, string>>;
  /** Removed from whatever the server says in a failure or an error. */
  readonly secrets: readonly string[];
}

export type Outcome<Value> = { readonly latencyMs: number; readonly httpStatus?: number } & (
  { readonly ok: true; readonly value: Value } | { readonly ok: false; readonly failure: Failure }
);

/** The MCP client. Whatever a server does is an outcome, never an exception. */
export interface Upstream {
  /** The least exchange that shows that an MCP server answers. */
  check(target: Target): Promise<Outcome<undefined>>;
  /** Lists every kind that the server advertises. Never calls a tool. */
  read(target: Target): Promise<Outcome<Reading>>;
}
