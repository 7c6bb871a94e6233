import type { CallMethod, Reading } from '../../domain/capability/capability.js';
import type { Lookout } from '../../domain/capability/listing.js';
import type { Abilities } from '../../domain/gateway/client.js';
import type { Failure } from '../../domain/health/failure.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import type { Allowances } from '../../domain/server/allowances.js';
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
  /** What the server is allowed. A server that is not registered is allowed nothing. */
  readonly allowed?: Omit<Allowances, 'query' | 'headers'> | undefined;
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
  /** Asks for completions for the prompt or template instead: `argument` and `context`. */
  readonly completes?: ReadonlyMap<string, RawJson> | undefined;
  /** What a 2026-07-28 server gets back with a call that it has answered with questions. */
  readonly retry?: { readonly responses?: RawJson; readonly state?: RawJson } | undefined;
  /** Puts a question that comes during the call to the person. It never rejects. */
  readonly ask?: ((key: string, params: RawJson | undefined) => Promise<Reply>) | undefined;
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

/** The member of a JSON-RPC response. */
export type Reply = { readonly result: RawJson } | { readonly error: RawJson };

/** A request that a server makes of its client. */
export interface ServerRequest {
  readonly id: RawJson;
  readonly method: string | undefined;
  readonly params: RawJson | undefined;
}

export type CallOutcome = Measured &
  (
    | {
        readonly kind: 'result';
        /** An object, as sent. From a 2026-07-28 server it has `resultType` and cache fields. */
        readonly result: RawJson;
        /** Set for a page, once it has been checked against its pin. */
        readonly isPage?: true;
      }
    | {
        readonly kind: 'error';
        /** The server's own JSON-RPC error object, with secrets redacted. */
        readonly error: RawJson;
        readonly code: number;
      }
    | {
        /** The server wants the call again once these are answered. Their `params` are by key. */
        readonly kind: 'questions';
        readonly questions: ReadonlyMap<string, RawJson | undefined>;
        readonly state?: RawJson | undefined;
        /** Set if they are links to open, from an error -32042. That server takes no answers. */
        readonly areLinks?: true;
      }
    /** The server insists on sampling, roots or a question, which cannot be relayed. */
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

/** All that it takes to continue a session at a server. */
export interface Handle {
  readonly id: string | undefined;
  readonly revision: string;
  /** The exchanges of the session update its cookies in place. */
  readonly cookies: Map<string, string>;
}

export interface SessionOptions {
  readonly signs?: SignListener | undefined;
  /** The kinds of question that the server is told it may ask. */
  readonly abilities?: Pick<Abilities, 'form' | 'url'> | undefined;
  /** The session to continue, in place of a handshake. */
  readonly handle?: Handle | undefined;
  /** Gives the call's headers anew, since an identity token lasts less long than a call can. */
  readonly renewHeaders?: (() => Call['headers']) | undefined;
}

/** Hears what a server sends between calls, or apart from them. */
export interface StreamListener {
  onRequest(request: ServerRequest): void;
  onListChanged(): void;
  /** Follows any end but `close`. The status is that of the `GET`, if it was answered. */
  onEnd(status: number | undefined): void;
}

export interface Stream {
  /** Resolves when the server has answered, or has had a moment to. */
  readonly opened: Promise<unknown>;
  close(): void;
}

/** Sends in a session that outlasts its calls. Its promises never reject. */
export interface KeptChannel {
  listen(listener: StreamListener): Stream;
  /** Answers a ping, and refuses any other request. */
  dismiss(request: ServerRequest): Promise<void>;
  endSession(): Promise<void>;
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
  /** Set when `send` failed because the server no longer knows the session that was continued. */
  readonly wasForgotten: boolean;
  /** Leaves the session that `open` made open after `end`. A 2026-07-28 server has none. */
  keep(): Handle | undefined;
  /** Takes a request that came on the session's own stream as if it had come on the call's. */
  onRequest(request: ServerRequest): void;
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
  session(target: Target, hold: Hold, headers: Call['headers'], options?: SessionOptions): Session;
  /** False once the server is known to speak only 2026-07-28. */
  mayHaveSessions(target: Target): boolean;
  channel(target: Target, headers: Call['headers'], handle: Handle): KeptChannel;
  /** Waits until the sessions that were opened have been ended. Close the outbound after this. */
  close(): Promise<void>;
}
