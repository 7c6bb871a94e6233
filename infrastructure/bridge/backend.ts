import type { RawJson } from '../../domain/json/raw-json.js';
import type { Program } from './child.js';
import { failure, type Notice, type Outcome } from './message.js';

export interface BridgeOptions {
  readonly program: Program;
  readonly perSession: boolean;
  readonly maxSessions: number;
  readonly idleMs: number;
  readonly startMs: number;
  readonly callMs: number;
  readonly version: string;
  /** Takes a sentence for the operator. None may quote a message or an argument of the command. */
  readonly log: (sentence: string) => void;
}

/** A session, as the process that serves it sees it. */
export interface Caller {
  readonly canElicit: boolean;
  /** Aborts when the session ends. */
  readonly ended: AbortSignal;
  /** Sends on the session's GET stream, and says whether it has one. */
  send(text: string): boolean;
  end(): void;
}

/** One request of a caller. */
export interface Call extends Notice {
  readonly caller: Caller;
  /** Aborts when the caller no longer waits for the answer. */
  readonly cancelled: AbortSignal;
  /** Sends a message ahead of the answer, on the same stream. */
  send(text: string): void;
  answer(outcome: Outcome): void;
}

/** A session's way to its process. */
export interface Link {
  /** The result of `initialize`. */
  readonly greeting: RawJson;
  call(call: Call): void;
  notify(notice: Notice): void;
  /** Takes the caller's answer to a question of the server. */
  reply(id: RawJson, outcome: Outcome): void;
}

/** The processes behind the bridge: one that is shared, or one for each session. */
export interface Backend {
  /** Gives the error if the bridge can't begin to serve. */
  start(): Promise<Outcome | undefined>;
  isReady(): boolean;
  open(caller: Caller, params: RawJson | undefined): Promise<Link | { refusal: Outcome }>;
  close(): Promise<void>;
}

export const sessionLimit = (maxSessions: number) =>
  failure(`The bridge has reached its limit of ${maxSessions} sessions (--max-sessions).`);
