import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { SMALL_BYTES } from '../../application/ports/budget.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import { rpcErrorOf, type Rejection } from './errors.js';

/** How a request is answered. Its HTTP status and headers count only if nothing has gone before. */
export interface Answer {
  readonly member: 'result' | 'error';
  readonly value: RawJson;
  readonly status?: number;
  readonly headers?: OutgoingHttpHeaders | undefined;
}

export const resultOf = (value: RawJson): Answer => ({ member: 'result', value });

export function errorOf(rejection: Rejection): Answer {
  const { status, headers, code, message, data } = rpcErrorOf(rejection);
  return { member: 'error', value: JSON.stringify({ code, message, data }), status, headers };
}

/** Where the answer to one JSON-RPC request goes. */
export interface Outlet {
  /** Set if messages can go to the client before the answer. */
  readonly stream: HttpOutlet | undefined;
  /** Gives the size of the response in bytes. */
  respond(id: RawJson, answer: Answer): number;
  /** Sends a result that was serialised ahead, without copying it. */
  respondWithBytes(id: RawJson, result: readonly Buffer[]): void;
  /** Ends without an answer: `accept` a message that needs none, `abandon` a cancelled request. */
  accept(): void;
  abandon(): void;
  keepAlive(): void;
  onHangUp(stop: () => void): void;
}

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  'x-accel-buffering': 'no',
};
const JSON_HEADERS = { ...STREAM_HEADERS, 'content-type': 'application/json' };

/** A client that is this far behind misses progress, which the next report would outdate. */
const MAX_UNREAD_PROGRESS = 128 * 1024;

/** In JSON a line break can only be white space, but in an event it would end the data. */
const event = (message: RawJson) => `event: message\ndata: ${message.replace(/[\r\n]/g, ' ')}\n\n`;

/** A long text waits for its client as bytes, outside the heap and at no more than its size. */
const toSend = (text: string) => (text.length > SMALL_BYTES ? Buffer.from(text) : text);

const responseText = (id: RawJson, { member, value }: Answer) =>
  `{"jsonrpc":"2.0","id":${id},"${member}":${value}}`;

function messageText(method: string, params?: RawJson, id?: RawJson) {
  const rest = params === undefined ? '' : `,"params":${params}`;
  return `{"jsonrpc":"2.0",${id === undefined ? '' : `"id":${id},`}"method":"${method}"${rest}}`;
}

const closed = (response: ServerResponse, stop: () => void) =>
  response.destroyed ? stop() : void response.on('close', stop);

/** An HTTP response of its own: JSON, or an event stream once anything has gone before the answer. */
export class HttpOutlet implements Outlet {
  readonly response: ServerResponse;
  #isJson = false;

  constructor(response: ServerResponse) {
    this.response = response;
  }

  get stream(): HttpOutlet | undefined {
    const { accept = '*/*' } = this.response.req.headers;
    return /text\/event-stream|\*\/\*/.test(accept) ? this : undefined;
  }

  open(): void {
    if (!this.response.headersSent) this.response.writeHead(200, STREAM_HEADERS);
  }

  /** Sends a notification or, with an `id`, a request. */
  send(method: string, params?: RawJson, id?: RawJson): void {
    this.#write(event(messageText(method, params, id)));
  }

  /** Reports that come together go in one write, since a socket takes only so many at a time. */
  progressReporter() {
    let events = '';
    const send = () => {
      this.#write(events);
      events = '';
    };
    return (params: RawJson) => {
      if (this.response.writableLength + events.length > MAX_UNREAD_PROGRESS) return;
      if (events === '') queueMicrotask(send);
      events += event(messageText('notifications/progress', params));
    };
  }

  respond(id: RawJson, answer: Answer): number {
    const message = responseText(id, answer);
    if (this.response.headersSent) {
      this.response.end(toSend(this.#isJson ? message : event(message)));
      return Buffer.byteLength(message);
    }
    const body = toSend(message);
    const bytes = Buffer.byteLength(body);
    this.#jsonHead(answer.status ?? 200, bytes, answer.headers).end(body);
    return bytes;
  }

  respondWithBytes(id: RawJson, result: readonly Buffer[]): void {
    const head = `{"jsonrpc":"2.0","id":${id},"result":`;
    const bytes = result.reduce((sum, { length }) => sum + length, Buffer.byteLength(head) + 1);
    this.#jsonHead(200, bytes).cork();
    this.response.write(head);
    for (const piece of result) this.response.write(piece);
    this.response.end('}');
  }

  accept(): void {
    this.response.writeHead(202, { 'content-length': 0 }).end();
  }

  abandon(): void {
    this.open();
    this.response.end();
  }

  /** A client that takes no event stream gets white space, with which JSON may begin. */
  keepAlive(): void {
    const { response } = this;
    if (response.writableEnded || response.writableNeedDrain) return;
    if (!response.headersSent && !this.stream) {
      this.#isJson = true;
      response.writeHead(200, JSON_HEADERS);
    }
    this.#write(this.#isJson ? ' ' : ':\n\n');
  }

  onHangUp(stop: () => void): void {
    closed(this.response, stop);
  }

  #write(text: string) {
    if (this.response.writableEnded) return;
    this.open();
    this.response.write(toSend(text));
  }

  #jsonHead(status: number, bytes: number, more?: OutgoingHttpHeaders) {
    const headers = { 'content-type': 'application/json', 'content-length': bytes };
    return this.response.writeHead(status, more ? { ...headers, ...more } : headers);
  }
}

/** The answers to a batch, which go out one after another as a JSON array. */
export class BatchOutlet implements Outlet {
  readonly stream = undefined;
  readonly #response: ServerResponse;
  #hasBegun = false;
  #stop: (() => void) | undefined;

  constructor(response: ServerResponse) {
    this.#response = response;
    closed(response, () => this.#stop?.());
  }

  respond(id: RawJson, answer: Answer): number {
    const message = responseText(id, answer);
    this.#begin();
    this.#write(toSend(message));
    return Buffer.byteLength(message);
  }

  respondWithBytes(id: RawJson, result: readonly Buffer[]): void {
    this.#begin();
    for (const piece of [`{"jsonrpc":"2.0","id":${id},"result":`, ...result, '}'])
      this.#write(piece);
  }

  accept(): void {}

  abandon(): void {}

  keepAlive(): void {
    if (!this.#response.writableNeedDrain) this.#write(' ');
  }

  onHangUp(stop: () => void): void {
    this.#stop = stop;
    if (this.#response.destroyed) stop();
  }

  end(): void {
    if (!this.#response.headersSent) new HttpOutlet(this.#response).accept();
    else this.#response.end(this.#hasBegun ? ']' : '[]');
  }

  #begin() {
    this.#write(this.#hasBegun ? ',' : '[');
    this.#hasBegun = true;
  }

  #write(piece: string | Buffer) {
    if (!this.#response.headersSent) this.#response.writeHead(200, JSON_HEADERS);
    this.#response.write(piece);
  }
}
