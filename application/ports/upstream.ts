import type { CallMethod, Reading } from '../../domain/capability/capability.js';
import type { Lookout } from '../../domain/capability/listing.js';
import type { Failure } from '../../domain/health/failure.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import type { Hold } from './budget.js';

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

interface Measured {
  readonly latencyMs: number;
  readonly httpStatus?: number | undefined;
}

export interface Failed {
  readonly failure: Failure;
  /** The server's `WWW-Authenticate` header as sent: to be parsed, not shown. */
  readonly wwwAuthenticate?: string | undefined;
}

export type Outcome<Value> = Measured &
  ({ readonly ok: true; readonly value: Value } | ({ readonly ok: false } & Failed));

/**
 * Every `RawJson` here must have passed `jsonProblem`: it is written into the request as it is.
 * What comes back keeps the white space that the server gave it, line breaks included.
 */
export interface Call {
  readonly method: CallMethod;
  /** The server's own name for the tool or prompt, or its own URI for the resource. */
  readonly name: string;
  readonly arguments?: RawJson | undefined;
  /** The caller's `_meta`. Its progress token and `io.modelcontextprotocol/` keys are left out. */
  readonly meta?: ReadonlyMap<string, RawJson> | undefined;
  /**
   * The identity token, trace context and the like, sent with every request of the exchange;
   * `Mcp-Param-*` only with the call itself. They replace the target's headers of the same name,
   * and credentials among them are redacted like its secrets.
   */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Asks for progress. `report` gets each notification's `params`, with the caller's `token`. */
  readonly progress?:
    { readonly token: RawJson; readonly report: (params: RawJson) => void } | undefined;
}

export type CallOutcome = Measured &
  (
    | {
        readonly kind: 'result';
        /** An object, as sent. From a 2026-07-28 server it has `resultType` and cache fields. */
        readonly result: RawJson;
      }
    | {
        readonly kind: 'error';
        /** The server's own JSON-RPC error object, with secrets redacted. */
        readonly error: RawJson;
        readonly code: number;
      }
    /** The server insists on sampling, elicitation or roots, which are never relayed. */
    | { readonly kind: 'input_refused' }
    | { readonly kind: 'cancelled' }
    | ({ readonly kind: 'failed' } & Failed)
  );

/** Hears, during a call or just after it, the signs that a server's definitions have changed. */
export interface SignListener {
  onListChanged(): void;
  /** Gets the digest of the `serverInfo` in a result, where 2026-07-28 puts it. */
  onServerInfo(serverInfo: string): void;
}

/** The exchange in which a call is made. Its promises never reject. */
export interface Session {
  /** Makes the handshake, if the server needs one. Gives an outcome only if that fails. */
  open(): Promise<CallOutcome | undefined>;
  /** The digest of the `serverInfo` in the handshake, if there was one. */
  readonly serverInfo: string | undefined;
  /** Waits for `work`, which does not count towards the server's timeout. */
  pauseFor<Value>(work: Promise<Value>): Promise<Value>;
  send(call: Call): Promise<CallOutcome>;
  /**
   * Set when `send` failed because the server has changed its era, and a new handshake has been
   * made. Only then may the call be sent again: the server cannot have understood it.
   */
  readonly wasReopened: boolean;
  /** Tells the server to stop, and ends the call as `cancelled`. Does nothing after `end`. */
  cancel(): void;
  /** Must follow every use. Ends the session at the server, without keeping the caller waiting. */
  end(): void;
}

/** The MCP client. Whatever a server does is an outcome, never an exception. */
export interface Upstream {
  /** The least exchange that shows that an MCP server answers. */
  check(target: Target): Promise<Outcome<undefined>>;
  /** One `initialize` and no more, to see whether the server lets it in. Gives the HTTP status. */
  tryInitialize(target: Target): Promise<Outcome<number>>;
  /**
   * Lists every kind that the server advertises, and never calls a tool. `lookout` is shown what
   * was listed even if the reading fails. `knownBytes` is the size of what it listed last time.
   */
  read(target: Target, lookout?: Lookout, knownBytes?: number): Promise<Outcome<Reading>>;
  /** `headers` are those of the call that is to be made. Its answers draw on `hold`. */
  session(target: Target, hold: Hold, headers: Call['headers'], signs?: SignListener): Session;
  /** Waits until the sessions that were opened have been ended. Close the outbound after this. */
  close(): Promise<void>;
}
