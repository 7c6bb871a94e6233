import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { OutboundError } from '../../application/ports/outbound.js';
import { deferred } from '../../domain/deferred.js';
import {
  elements,
  isObject,
  jsonProblem,
  MAX_JSON_DEPTH,
  members,
  type RawJson,
  stringOf,
} from '../../domain/json/raw-json.js';
import { endOfTurn } from '../end-of-turn.js';
import { networkError } from '../outbound/network-error.js';
import type { ResponseHandler } from '../outbound/fetch.js';
import { type Answer, isRedirect, isSuccess, rpcErrorOf, unexpected } from './answer.js';

const MAX_RESPONSE_BYTES = 1024 * 1024;
/** A definition lies three levels inside its message. */
const MAX_MESSAGE_DEPTH = MAX_JSON_DEPTH + 3;
/** How long a stream may go on after its answer. One that ends in time keeps its connection. */
const LINGER_MS = 1000;

const utf8 = new TextDecoder();
const ABANDONED = new Error('The rest of the answer is not needed');

type Fields = Record<string, string | string[] | undefined>;
export type Message = ReadonlyMap<string, RawJson>;

export interface Listener {
  onHead(status: number, sessionId: string | undefined): void;
  /** A request or a notification from the server. */
  onMessage(message: Message): void;
}

const field = (value: Fields[string]) => (Array.isArray(value) ? value.join(', ') : value);

/** Reads the answer to one HTTP request, from JSON or an event stream, as it arrives. */
export class AnswerReader implements ResponseHandler {
  readonly #outcome = deferred<Answer>();
  /** Undefined when only the status matters, as for a notification. */
  readonly #id: string | undefined;
  readonly #listener: Listener | undefined;
  readonly #chunks: Buffer[] = [];
  readonly #maxDepth: number;
  #controller: Dispatcher.DispatchController | undefined;
  #feed: ((chunk: Buffer | undefined) => void) | undefined;
  #linger: NodeJS.Timeout | undefined;
  #status = 0;
  #bytes = 0;
  #contentType = '';
  #wwwAuthenticate: string | undefined;
  #lastEventId: string | undefined;
  #retryMs: number | undefined;
  #isSettled = false;
  #hasEnded = false;

  constructor(id?: string, listener?: Listener, maxDepth = MAX_MESSAGE_DEPTH) {
    this.#maxDepth = maxDepth;
    this.#id = id;
    this.#listener = listener;
  }

  get answer(): Promise<Answer> {
    return this.#outcome.promise;
  }

  /** Rejects the answer and drops the connection. A request not yet sent never will be. */
  fail(error: Error): void {
    if (this.#isSettled) return;
    this.#isSettled = true;
    this.#outcome.reject(error);
    this.#abort();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#isSettled) this.#abort();
  }

  onResponseStart(_: unknown, status: number, fields: Fields): void {
    if (status < 200) return;
    this.#status = status;
    this.#contentType = field(fields['content-type'])?.toLowerCase() ?? '';
    this.#wwwAuthenticate = field(fields['www-authenticate']);
    this.#listener?.onHead(status, field(fields['mcp-session-id']));
    if (isRedirect(status)) this.#settle({});
    else if (this.#contentType.startsWith('text/event-stream')) {
      if (this.#id === undefined) this.#settle({});
      else this.#feed = this.#eventFeed();
    }
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#bytes += chunk.length;
    if (this.#bytes > MAX_RESPONSE_BYTES) {
      if (!isSuccess(this.#status)) this.#settle({});
      this.fail(new OutboundError('too_large', 'The answer is larger than 1 MiB.'));
      this.#abort();
    } else if (this.#feed) this.#feed(chunk);
    else if (!this.#isSettled) this.#chunks.push(chunk);
  }

  onResponseEnd(): void {
    this.#end();
    this.#feed?.(undefined);
    if (this.#isSettled) return;
    if (!this.#feed && this.#bytes > 0) this.#readBody();
    this.#settleUnanswered();
  }

  onResponseError(_: unknown, error: Error): void {
    this.#end();
    if (this.#isSettled) return;
    const hasAnswered = this.#status !== 0;
    if (this.#lastEventId || (hasAnswered && !isSuccess(this.#status))) this.#settleUnanswered();
    else this.fail(networkError(error, hasAnswered));
  }

  #end() {
    this.#hasEnded = true;
    clearTimeout(this.#linger);
  }

  #abort() {
    if (!this.#hasEnded) this.#controller?.abort(ABANDONED);
  }

  #settle(content: Omit<Answer, 'status'>) {
    if (this.#isSettled) return;
    this.#isSettled = true;
    if (!this.#hasEnded) this.#linger = setTimeout(() => this.#abort(), LINGER_MS).unref();
    const answer = { status: this.#status, wwwAuthenticate: this.#wwwAuthenticate, ...content };
    void endOfTurn().then(() => this.#outcome.resolve(answer));
  }

  #settleUnanswered() {
    const lastEventId = isSuccess(this.#status) && this.#lastEventId;
    this.#settle(lastEventId ? { resume: { lastEventId, retryMs: this.#retryMs } } : {});
  }

  /** Takes the stream's chunks, then `undefined`: some servers leave out the last blank line. */
  #eventFeed() {
    const decoder = new StringDecoder();
    const parser = createParser({
      onRetry: (retryMs) => (this.#retryMs = retryMs),
      onEvent: ({ id, event = 'message', data }) => {
        this.#lastEventId = id ?? this.#lastEventId;
        if (event === 'message' && data.trim()) this.#readMessages(data);
      },
    });
    let hasBegun = false;
    return (chunk: Buffer | undefined) => {
      const text = chunk ? decoder.write(chunk) : '\n\n';
      parser.feed(!hasBegun && text.startsWith('\uFEFF') ? text.slice(1) : text);
      hasBegun ||= text !== '';
    };
  }

  #readBody() {
    if (this.#id === undefined && isSuccess(this.#status)) return;
    const text = utf8.decode(
      this.#chunks.length > 1 ? Buffer.concat(this.#chunks) : this.#chunks[0],
    );
    this.#readMessages(text);
    // An error page's markup says nothing that its status does not.
    if (!isSuccess(this.#status)) this.#settle(this.#contentType.includes('html') ? {} : { text });
  }

  #readMessages(text: string) {
    const problem = jsonProblem(text, this.#maxDepth);
    if (!problem) for (const json of elements(text) ?? [text]) this.#readMessage(members(json));
    else if (!isSuccess(this.#status)) return;
    else if (problem === 'too_deep') {
      const message = `The answer is nested deeper than ${MAX_JSON_DEPTH} levels.`;
      this.fail(new OutboundError('too_large', message));
    } else {
      this.fail(unexpected(`The answer is not valid JSON (${this.#contentType || 'no type'}).`));
    }
  }

  #readMessage(message: Message | undefined) {
    // A notification that follows the answer is still heard: it may be a `list_changed`.
    if (!message || (this.#isSettled && message.has('id'))) return;
    const isOk = isSuccess(this.#status);
    if (message.has('method')) return isOk ? this.#listener?.onMessage(message) : undefined;
    const id = message.get('id') ?? 'null';
    const isAddressed = (stringOf(id) ?? id) === this.#id;
    if (isOk && !isAddressed && id !== 'null') return;
    const error = rpcErrorOf(message.get('error'), isAddressed);
    const result = message.get('result');
    if (error) this.#settle({ error });
    else if (!isOk) return;
    else if (isAddressed && isObject(result)) this.#settle({ result });
    else this.fail(unexpected('The answer is not a JSON-RPC response.'));
  }
}
