import type { Hold } from '../../application/ports/budget.js';
import { OutboundError } from '../../application/ports/outbound.js';
import type {
  Call,
  CallOutcome,
  Failed,
  ServerRequest,
  SessionOptions,
  SignListener,
  Target,
} from '../../application/ports/upstream.js';
import { deferred } from '../../domain/deferred.js';
import { MODERN_REVISION } from '../../domain/gateway/revisions.js';
import { members, objectText, stringOf } from '../../domain/json/raw-json.js';
import { timedOut } from '../outbound/network-error.js';
import {
  AnswerReader,
  field,
  type AnswerLimits,
  type Fields,
  type Listener,
  type Message,
} from './answer-reader.js';
import { destinationOf, failureOf, isSuccess, unexpected, type Answer } from './answer.js';
import { Channel, type Context } from './channel.js';
import { Deadline } from './deadline.js';
import { introductionTo, joined, LIST_CHANGED, nextRequestId } from './protocol.js';
import { safeMessage } from './redaction.js';
import { ASIDE_TIMEOUT_MS } from './side-readers.js';

/** A server may make this many requests in an exchange, and one more for each second of it. */
const MAX_SERVER_REQUESTS = 100;
const DEFAULT_RETRY_MS = 1000;
const MIN_RETRY_MS = 100;

const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
const CANCELLED = new Error('The call was cancelled');

export interface Request extends AnswerLimits {
  readonly method: string;
  /** The members of `params`, and those of its `_meta`, as text without braces. */
  readonly params?: string;
  readonly meta?: string;
  /** Names and values in turn. */
  readonly headers?: readonly string[];
  readonly progress?: Call['progress'];
}

/** The requests of one check, reading or call: one after another, in one session and deadline. */
export class Exchange extends Channel implements Listener {
  readonly signs: SignListener | undefined;
  readonly introduction: ReturnType<typeof introductionTo>;
  /** The status of the latest request, if that was answered. */
  httpStatus: number | undefined;

  /** Whether the session outlasts the exchange. */
  protected isKept: boolean;
  #startedAt = performance.now();
  readonly #hold: Hold;
  readonly #deadline: Deadline;
  #wwwAuthenticate: string | undefined;
  #redirectsTo: string | undefined;
  /** The request that the server may still be working on. */
  #open: { readonly id: string; readonly request: Request } | undefined;
  #waiting: { fail(error: Error): void } | undefined;
  #reader: AnswerReader | undefined;
  #stopped: Error | undefined;
  #serverRequests = 0;
  #replies: Promise<void> | undefined;
  #hasEnded = false;
  #onEnd: ((value: undefined) => void) | undefined;

  constructor(
    context: Context,
    target: Target,
    hold: Hold,
    callHeaders?: Call['headers'],
    options: SessionOptions = {},
  ) {
    super(context, target, callHeaders, options);
    this.signs = options.signs;
    this.introduction = introductionTo(target, options.abilities);
    this.isKept = options.handle !== undefined;
    this.#hold = hold;
    this.#deadline = new Deadline(target.timeoutMs, () => this.#stop(timedOut(target.timeoutMs)));
  }

  get isModern(): boolean {
    return this.revision === MODERN_REVISION;
  }

  get isStopped(): boolean {
    return this.#stopped !== undefined;
  }

  get latencyMs(): number {
    return Math.round(performance.now() - this.#startedAt);
  }

  /** The size of the latest answer. */
  protected get answerBytes(): number {
    return this.#reader?.bytes ?? 0;
  }

  /** Rejects when no answer comes. An HTTP or JSON-RPC error is an answer. */
  async request(request: Request): Promise<Answer> {
    if (this.#stopped) throw this.#stopped;
    const id = nextRequestId();
    const { method, progress } = request;
    const headers = this.protocolHeaders();
    let meta = joined(request.meta ?? '', progress ? `"progressToken":${id}` : '');
    if (this.isModern) {
      headers.push('mcp-method', method);
      meta = joined(meta, this.introduction.meta);
    }
    if (request.headers) headers.push(...request.headers);
    const params = joined(request.params ?? '', meta && `"_meta":{${meta}}`);
    const body = `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":{${params}}}`;

    this.#open = { id, request };
    let answer = await this.#send('POST', headers, body, id);
    // Before 2026-07-28 a server may close a stream and have the client come back for the rest.
    for (let { resume } = answer; resume && !this.isModern; resume = answer.resume ?? resume) {
      await this.#pause(Math.max(resume.retryMs ?? DEFAULT_RETRY_MS, MIN_RETRY_MS));
      const from = [...this.laterHeaders(), 'last-event-id', resume.lastEventId];
      answer = await this.#send('GET', from, undefined, id);
      if (!isSuccess(answer.status)) throw unexpected('The answer was cut off.');
      if (answer.result ?? answer.error) break;
    }
    this.#open = undefined;
    return answer;
  }

  async sayInitialized(): Promise<void> {
    const answer = await this.#send('POST', this.protocolHeaders(), INITIALIZED);
    if (!isSuccess(answer.status)) throw this.failure('notifications/initialized', answer);
  }

  /** The server gets its whole timeout anew after `work`. */
  pauseFor<Value>(work: Promise<Value>): Promise<Value> {
    this.#deadline.clear();
    return work.finally(() => this.#deadline.start(this.target.timeoutMs));
  }

  /** Counts only `ms` of the wait for `work` towards the latency and the timeout. */
  async chargeOnly<Work extends { readonly ms: number }>(work: Promise<Work>): Promise<Work> {
    const began = performance.now();
    this.#deadline.clear();
    const done = await work;
    this.#startedAt += Math.max(0, performance.now() - began - done.ms);
    this.#deadline.start(this.target.timeoutMs - this.latencyMs);
    return done;
  }

  /** Gives up on the current request only. */
  interrupt(error: Error): void {
    this.#waiting?.fail(error);
  }

  cancel(): void {
    if (this.#hasEnded || this.#onEnd) return;
    // Nobody waits for a cancelled call any longer, except a shutdown.
    const ending = deferred<undefined>();
    this.#onEnd = ending.resolve;
    this.context.background(ending.promise);
    if (this.#open?.request.method !== 'initialize') return this.#stop(CANCELLED);
    // The answer names the session that has to be ended, so it gets a moment to arrive.
    this.#stopped = CANCELLED;
    this.#deadline.start(ASIDE_TIMEOUT_MS);
  }

  /** The error to throw for `answer`, which may be an earlier one than the latest. */
  failure(method: string, answer: Answer): OutboundError {
    this.httpStatus = answer.status;
    this.#wwwAuthenticate = answer.wwwAuthenticate;
    this.#redirectsTo = destinationOf(answer.location, this.target.url);
    return failureOf(method, answer, this.#redirectsTo);
  }

  /** What a caller may be told of `error`. */
  failed(error: unknown): Failed {
    if (!(error instanceof OutboundError)) {
      this.context.log.error({ err: error, serverId: this.target.serverId }, 'Exchange crashed');
    }
    const { code, message } =
      error instanceof OutboundError ? error : unexpected('The answer could not be processed.');
    const safe = (text: string) => safeMessage(text, this.secrets);
    const redirectsTo = this.#redirectsTo;
    const isOffered =
      code === 'address_not_allowed' && redirectsTo && safe(redirectsTo) === redirectsTo;
    const failure = { code, message: safe(message), ...(isOffered && { redirectsTo }) };
    return { failure, wwwAuthenticate: this.#wwwAuthenticate };
  }

  failedCall(error: unknown): CallOutcome {
    const { httpStatus, latencyMs } = this;
    if (this.#onEnd) return { kind: 'cancelled', latencyMs };
    return { kind: 'failed', ...this.failed(error), httpStatus, latencyMs };
  }

  /** Cancels what is unanswered and ends the session, without keeping the caller waiting. */
  end(): void {
    this.#hasEnded = true;
    this.#onEnd?.(undefined);
    this.#deadline.clear();
    this.#hold.release();
    // A modern server takes the closed connection as the cancellation.
    const abandoned = this.isModern || this.revision === undefined ? undefined : this.#open?.id;
    if (abandoned ?? (!this.isKept && this.sessionId))
      this.context.background(this.#leave(abandoned));
  }

  onHead(status: number, fields: Fields): void {
    this.httpStatus = status;
    if (fields['set-cookie']) this.takeCookies(fields['set-cookie']);
    if (this.revision !== undefined || !isSuccess(status)) return;
    this.sessionId ??= field(fields['mcp-session-id']);
  }

  onSignOfLife(): void {
    if (!this.#hasEnded) this.#deadline.restart(this.target.timeoutMs);
  }

  onMessage(message: Message): void {
    const method = stringOf(message.get('method'));
    const id = message.get('id');
    if (id !== undefined) this.onRequest({ id, method, params: message.get('params') });
    else if (method === 'notifications/progress') this.#report(message);
    else if (method && LIST_CHANGED.test(method)) this.signs?.onListChanged();
  }

  onDelay(wait: Promise<unknown>): void {
    this.#deadline.extendBy(wait);
  }

  onRequest(request: ServerRequest): void {
    if (this.isModern) {
      this.#stop(unexpected('The server sent a request, which its revision does not allow.'));
    } else if (++this.#serverRequests > MAX_SERVER_REQUESTS + this.latencyMs / 1000) {
      this.#stop(unexpected(`The server sent more than ${MAX_SERVER_REQUESTS} requests.`));
    } else this.answer(request);
  }

  protected answer(request: ServerRequest): void {
    this.inTurn(() => this.dismiss(request));
  }

  /** Replies go one after another, or each call could open a hundred connections. */
  protected inTurn(reply: () => Promise<void>): void {
    const send = async () => {
      if (!this.#hasEnded || this.isKept) await reply();
    };
    this.#replies = this.#replies?.then(send) ?? send();
    this.context.background(this.#replies);
  }

  #report(message: Message) {
    const progress = this.#open?.request.progress;
    const params = progress && members(message.get('params'));
    const token = params?.get('progressToken');
    if (!progress || !params || (stringOf(token) ?? token) !== this.#open?.id) return;
    try {
      progress.report(objectText(params.set('progressToken', progress.token)));
    } catch (error) {
      this.context.log.error({ err: error }, 'Progress could not be passed on');
    }
  }

  #stop(error: Error) {
    this.#stopped ??= error;
    this.interrupt(error);
  }

  #send(method: string, headers: string[], body: string | undefined, id?: string) {
    if (this.#stopped) throw this.#stopped;
    const reader = new AnswerReader(this.#hold, id, this, this.#open?.request);
    this.#waiting = this.#reader = reader;
    this.httpStatus = undefined;
    this.dispatch(method, headers, body, reader);
    return reader.answer;
  }

  #pause(ms: number) {
    return new Promise((resume, reject) => {
      if (this.#stopped) throw this.#stopped;
      const timer = setTimeout(resume, Math.min(ms, this.target.timeoutMs));
      this.#waiting = {
        fail(error) {
          clearTimeout(timer);
          reject(error);
        },
      };
    });
  }

  async #leave(abandonedId: string | undefined) {
    if (abandonedId) {
      const params = `"params":{"requestId":${abandonedId}}`;
      await this.aside('POST', `{"jsonrpc":"2.0","method":"notifications/cancelled",${params}}`);
    }
    if (!this.isKept) await this.endSession();
  }
}
