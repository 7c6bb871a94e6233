import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { SMALL_BYTES } from '../../application/ports/budget.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import { rpcErrorOf, type Rejection } from './errors.js';

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  'x-accel-buffering': 'no',
};

export function openStream(response: ServerResponse) {
  if (!response.headersSent) response.writeHead(200, STREAM_HEADERS);
}

/** In JSON a line break can only be white space, but in an event it would end the data. */
const event = (message: RawJson) => `event: message\ndata: ${message.replace(/[\r\n]/g, ' ')}\n\n`;

/** A long text waits for its client as bytes, outside the heap and at no more than its size. */
const toSend = (text: string) => (text.length > SMALL_BYTES ? Buffer.from(text) : text);

function notification(method: string, params?: RawJson) {
  const rest = params === undefined ? '' : `,"params":${params}`;
  return event(`{"jsonrpc":"2.0","method":"${method}"${rest}}`);
}

function sendEvents(response: ServerResponse, events: string) {
  if (response.writableEnded) return;
  openStream(response);
  response.write(toSend(events));
}

/** Sends a notification, which makes the answer an event stream. */
export const notify = (response: ServerResponse, method: string, params?: RawJson) =>
  sendEvents(response, notification(method, params));

/** A client that is this far behind misses progress, which the next report would outdate. */
const MAX_UNREAD_PROGRESS = 128 * 1024;

/** Reports that come together go in one write, since a socket takes only so many at a time. */
export function progressReporter(response: ServerResponse) {
  let events = '';
  function send() {
    sendEvents(response, events);
    events = '';
  }
  return (params: RawJson) => {
    if (response.writableLength + events.length > MAX_UNREAD_PROGRESS) return;
    if (events === '') queueMicrotask(send);
    events += notification('notifications/progress', params);
  };
}

function jsonHead(
  response: ServerResponse,
  status: number,
  bytes: number,
  more?: OutgoingHttpHeaders,
) {
  const headers = { 'content-type': 'application/json', 'content-length': bytes };
  return response.writeHead(status, more ? { ...headers, ...more } : headers);
}

/** Ends the answer with a JSON-RPC response, and gives its size in bytes. */
export function respond(
  response: ServerResponse,
  id: RawJson,
  member: 'result' | 'error',
  value: RawJson,
  status = 200,
  headers?: OutgoingHttpHeaders,
): number {
  const message = `{"jsonrpc":"2.0","id":${id},"${member}":${value}}`;
  if (response.headersSent) {
    response.end(toSend(event(message)));
    return Buffer.byteLength(message);
  }
  const body = toSend(message);
  const bytes = Buffer.byteLength(body);
  jsonHead(response, status, bytes, headers).end(body);
  return bytes;
}

export function respondWithError(response: ServerResponse, id: RawJson, error: Rejection): number {
  const { status, headers, code, message, data } = rpcErrorOf(error);
  return respond(response, id, 'error', JSON.stringify({ code, message, data }), status, headers);
}

/** Sends a result that was serialised ahead, without copying it. */
export function respondWithBytes(response: ServerResponse, id: RawJson, result: readonly Buffer[]) {
  const head = `{"jsonrpc":"2.0","id":${id},"result":`;
  const bytes = result.reduce((sum, { length }) => sum + length, Buffer.byteLength(head) + 1);
  jsonHead(response, 200, bytes).cork();
  response.write(head);
  for (const piece of result) response.write(piece);
  response.end('}');
}
